// One pass of Stockham's form of the FFT, which needs no reordering. It merges transforms of `span` points
// into ones of twice as many, and each invocation does one butterfly.
KERNEL(fft_pass, GROUP(64, 4), READS(float, source), READS(float, twiddles), WRITES(float, target),
       VALUE(int, columns), VALUE(int, rows), VALUE(int, source_pitch), VALUE(int, target_pitch),
       VALUE(int, is_vertical), VALUE(int, span)) {
  if (GLOBAL_X >= columns || GLOBAL_Y >= rows) return;
  const int butterfly = is_vertical != 0 ? GLOBAL_Y : GLOBAL_X;
  const int butterflies = is_vertical != 0 ? rows : columns;
  const int phase = butterfly & (span - 1);
  const int twiddle = 2 * phase * (butterflies / span);
  const int even = GLOBAL_Y * source_pitch + 2 * GLOBAL_X;
  const int odd = even + butterflies * (is_vertical != 0 ? source_pitch : 2);
  const float cosine = AT(twiddles, twiddle);
  const float sine = AT(twiddles, twiddle + 1);
  const float real = AT(source, odd) * cosine - AT(source, odd + 1) * sine;
  const float imaginary = AT(source, odd) * sine + AT(source, odd + 1) * cosine;

  const int stride = is_vertical != 0 ? target_pitch : 2;
  const int sum = GLOBAL_Y * target_pitch + 2 * GLOBAL_X + (butterfly - phase) * stride;
  AT(target, sum) = AT(source, even) + real;
  AT(target, sum + 1) = AT(source, even + 1) + imaginary;
  AT(target, sum + span * stride) = AT(source, even) - real;
  AT(target, sum + span * stride + 1) = AT(source, even + 1) - imaginary;
}
