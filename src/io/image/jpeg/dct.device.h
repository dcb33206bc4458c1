// The DCT of 8 points by Loeffler, Ligtenberg and Moschytz ("Practical Fast 1-D DCT Algorithms with 11
// Multiplications", ICASSP 1989), in fixed point with 13 fractional bits. The constants and the rounding are
// those that make results equal to libjpeg's accurate integer method.
#pragma once

RECORD(Four) {
  int a;
  int b;
  int c;
  int d;
};

// The odd half of the transform, from four terms in descending order of frequency. Its matrix is symmetric,
// so it serves both directions.
FUNCTION Four odd_half(int a, int b, int c, int d) {
  const int common_part = 9633 * (a + b + c + d);
  const int outer = -7373 * (a + d);
  const int inner = -20995 * (b + c);
  const int first = common_part - 16069 * (a + c);
  const int second = common_part - 3196 * (b + d);
  Four odd;
  odd.a = 2446 * a + outer + first;
  odd.b = 16819 * b + inner + second;
  odd.c = 25172 * c + inner + first;
  odd.d = 12299 * d + outer + second;
  return odd;
}

// The two outputs of the even half's rotation.
FUNCTION int rotated_first(int a, int b) { return 10703 * a + 4433 * b; }
FUNCTION int rotated_second(int a, int b) { return 4433 * a - 10704 * b; }

FUNCTION int descale(int value, int bits) { return (value + (1 << (bits - 1))) >> bits; }

// Each transforms eight elements of an array in place, and drops `bits` fractional bits.
#define INVERSE_DCT(v, at, step, bits)                                                             \
  {                                                                                                \
    const Four odd = odd_half(v[at + 7 * step], v[at + 5 * step], v[at + 3 * step], v[at + step]); \
    const int sum = (v[at] + v[at + 4 * step]) * 8192;                                             \
    const int difference = (v[at] - v[at + 4 * step]) * 8192;                                      \
    const int first = rotated_first(v[at + 2 * step], v[at + 6 * step]);                           \
    const int second = rotated_second(v[at + 2 * step], v[at + 6 * step]);                         \
    v[at] = descale(sum + first + odd.d, bits);                                                    \
    v[at + step] = descale(difference + second + odd.c, bits);                                     \
    v[at + 2 * step] = descale(difference - second + odd.b, bits);                                 \
    v[at + 3 * step] = descale(sum - first + odd.a, bits);                                         \
    v[at + 4 * step] = descale(sum - first - odd.a, bits);                                         \
    v[at + 5 * step] = descale(difference - second - odd.b, bits);                                 \
    v[at + 6 * step] = descale(difference + second - odd.c, bits);                                 \
    v[at + 7 * step] = descale(sum + first - odd.d, bits);                                         \
  }

#define FORWARD_DCT(v, at, step, bits)                                                                  \
  {                                                                                                     \
    const Four odd = odd_half(v[at + 3 * step] - v[at + 4 * step], v[at + 2 * step] - v[at + 5 * step], \
                              v[at + step] - v[at + 6 * step], v[at] - v[at + 7 * step]);               \
    const int ends = v[at] + v[at + 7 * step];                                                          \
    const int outer = v[at + step] + v[at + 6 * step];                                                  \
    const int inner = v[at + 2 * step] + v[at + 5 * step];                                              \
    const int middle = v[at + 3 * step] + v[at + 4 * step];                                             \
    v[at] = descale((ends + middle + outer + inner) * 8192, bits);                                      \
    v[at + step] = descale(odd.d, bits);                                                                \
    v[at + 2 * step] = descale(rotated_first(ends - middle, outer - inner), bits);                      \
    v[at + 3 * step] = descale(odd.c, bits);                                                            \
    v[at + 4 * step] = descale((ends + middle - outer - inner) * 8192, bits);                           \
    v[at + 5 * step] = descale(odd.b, bits);                                                            \
    v[at + 6 * step] = descale(rotated_second(ends - middle, outer - inner), bits);                     \
    v[at + 7 * step] = descale(odd.a, bits);                                                            \
  }

// Declares a block's 64 coefficients as 32 words, and reads one of them.
#define LOAD_BLOCK(words, coefficients, block)                 \
  uint words[32];                                              \
  UNROLL                                                       \
  for (int part = 0; part < 8; ++part) {                       \
    const uint4 loaded = AT(coefficients, 8 * (block) + part); \
    words[4 * part] = loaded.x;                                \
    words[4 * part + 1] = loaded.y;                            \
    words[4 * part + 2] = loaded.z;                            \
    words[4 * part + 3] = loaded.w;                            \
  }
#define COEFFICIENT(words, index) (int(words[(index) / 2] << (16 - (index) % 2 * 16)) >> 16)
