// One pass of Stockham's form of the FFT, which needs no reordering. It splits transforms of RADIX * `span`
// points into ones of `span`, and each invocation does one butterfly in registers. In this order the writes
// are contiguous, and only the reads, which are cached, are scattered.
KERNEL(fft_pass, GROUP(32, 4), VARIANTS(RADIX, 2, 3, 4, 5, 8, 9, 15, 16), READS(float, source),
       READS(float, twiddles), WRITES(float, target), VALUE(int, columns), VALUE(int, rows),
       VALUE(int, source_pitch), VALUE(int, target_pitch), VALUE(int, is_vertical), VALUE(int, span),
       VALUE(int, first_twiddle), VALUE(float, sense), WORK(100 + 5.0 * RADIX * RADIX)) {
  if (GLOBAL_X >= columns || GLOBAL_Y >= rows) return;
  const int butterfly = is_vertical != 0 ? GLOBAL_Y : GLOBAL_X;
  const int butterflies = is_vertical != 0 ? rows : columns;
  const int phase = butterfly % span;
  const int source_stride = is_vertical != 0 ? source_pitch : 2;
  const int first =
      GLOBAL_Y * source_pitch + 2 * GLOBAL_X + (butterfly - phase) * (RADIX - 1) * source_stride;
  float xs[RADIX];
  float ys[RADIX];
  float cosines[RADIX];
  float sines[RADIX];
  UNROLL
  for (int r = 0; r < RADIX; ++r) {
    xs[r] = AT(source, first + r * span * source_stride);
    ys[r] = AT(source, first + r * span * source_stride + 1);
    cosines[r] = AT(twiddles, first_twiddle + 2 * r * butterflies);
    sines[r] = sense * AT(twiddles, first_twiddle + 2 * r * butterflies + 1);
  }
  const int turn = 2 * phase * (butterflies / span);
  const int target_stride = butterflies * (is_vertical != 0 ? target_pitch : 2);
  UNROLL
  for (int k = 0; k < RADIX; ++k) {
    float real = xs[0];
    float imaginary = ys[0];
    // Points r and RADIX - r meet conjugate roots, which halves the products.
    UNROLL
    for (int r = 1; 2 * r < RADIX; ++r) {
      real += (xs[r] + xs[RADIX - r]) * cosines[r * k % RADIX];
      real -= (ys[r] - ys[RADIX - r]) * sines[r * k % RADIX];
      imaginary += (ys[r] + ys[RADIX - r]) * cosines[r * k % RADIX];
      imaginary += (xs[r] - xs[RADIX - r]) * sines[r * k % RADIX];
    }
    if (RADIX % 2 == 0) {
      real += k % 2 == 0 ? xs[RADIX / 2] : -xs[RADIX / 2];
      imaginary += k % 2 == 0 ? ys[RADIX / 2] : -ys[RADIX / 2];
    }
    const float cosine = AT(twiddles, first_twiddle + k * turn);
    const float sine = sense * AT(twiddles, first_twiddle + k * turn + 1);
    const int at = GLOBAL_Y * target_pitch + 2 * GLOBAL_X + k * target_stride;
    AT(target, at) = real * cosine - imaginary * sine;
    AT(target, at + 1) = real * sine + imaginary * cosine;
  }
}
