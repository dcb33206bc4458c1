#include "imgproc/inspection/match_template.shared.h"

// All sums here are of differences from one pixel of the window. So they do not cancel, and are exactly 0 in
// a flat window.

KERNEL(subtract_first_pixel, GROUP(64, 4), VARIANTS(PIXEL, u8, u16, i16, f32), READS(PIXEL, source),
       WRITES(float, target), VALUE(Pixels, size), VALUE(int, channels)) {
  if (GLOBAL_X >= size.width || GLOBAL_Y >= size.height) return;
  AT(target, GLOBAL_Y * size.width + GLOBAL_X) =
      float(AT(source, GLOBAL_Y * size.pitch + GLOBAL_X)) - float(AT(source, GLOBAL_X % channels));
}

// Packs the standardised image and pattern as the two parts of a complex picture. Channels stay interleaved.
KERNEL(pack_template_pair, GROUP(64, 4), VARIANTS(PIXEL, u8, u16, i16, f32), READS(PIXEL, picture),
       READS(float, pattern), READS(float, picture_summary), READS(float, pattern_summary),
       WRITES(float, target), VALUE(Pixels, from), VALUE(Pixels, window), VALUE(Pixels, size),
       VALUE(int, channels)) {
  if (GLOBAL_X >= size.width || GLOBAL_Y >= size.height) return;
  const int c = GLOBAL_X % channels;
  float first = 0.0f;
  float second = 0.0f;
  if (GLOBAL_X < from.width * channels && GLOBAL_Y < from.height) {
    first = standardised(float(AT(picture, GLOBAL_Y * from.pitch + GLOBAL_X)),
                         summary_mean(picture_summary, channels, c),
                         summary_norm(picture_summary, channels, from.width, from.height));
  }
  if (GLOBAL_X < window.width * channels && GLOBAL_Y < window.height) {
    second = standardised(AT(pattern, GLOBAL_Y * window.pitch + GLOBAL_X),
                          summary_mean(pattern_summary, channels, c),
                          summary_norm(pattern_summary, channels, window.width, window.height));
  }
  AT(target, GLOBAL_Y * size.pitch + 2 * GLOBAL_X) = first;
  AT(target, GLOBAL_Y * size.pitch + 2 * GLOBAL_X + 1) = second;
}

// The mean of each column of a window, and the sum of the squared differences from it. The windows of an
// invocation's ROWS rows share all but their ends, and must be at least ROWS high.
KERNEL(sum_window_columns, GROUP(64, 2), VARIANTS(PIXEL, u8, u16, i16, f32), VARIANTS(ROWS, 1, 8),
       READS(PIXEL, picture), WRITES(float, means), WRITES(float, spreads), VALUE(Pixels, from),
       VALUE(int, height), WORK(200 + 6.0 * height)) {
  const int top = GLOBAL_Y * ROWS;
  if (GLOBAL_X >= from.width || top + height > from.height) return;
  const float base = float(AT(picture, (top + ROWS - 1) * from.pitch + GLOBAL_X));
  float sum = 0.0f;
  float squares = 0.0f;
  for (int y = top + ROWS; y < top + height; ++y) {
    const float value = float(AT(picture, y * from.pitch + GLOBAL_X)) - base;
    sum += value;
    squares += value * value;
  }
  float head_sums[ROWS];
  float head_squares[ROWS];
  head_sums[ROWS - 1] = 0.0f;
  head_squares[ROWS - 1] = 0.0f;
  UNROLL
  for (int i = ROWS - 1; i > 0; --i) {
    const float value = float(AT(picture, (top + i - 1) * from.pitch + GLOBAL_X)) - base;
    head_sums[i - 1] = head_sums[i] + value;
    head_squares[i - 1] = head_squares[i] + value * value;
  }
  UNROLL
  for (int i = 0; i < ROWS; ++i) {
    if (top + i + height > from.height) return;
    const float value =
        i == 0 ? 0.0f : float(AT(picture, (top + i + height - 1) * from.pitch + GLOBAL_X)) - base;
    sum += value;
    squares += value * value;
    const float offset = (sum + head_sums[i]) / float(height);
    AT(means, (top + i) * from.width + GLOBAL_X) = base + offset;
    AT(spreads, (top + i) * from.width + GLOBAL_X) =
        squares + head_squares[i] - offset * (sum + head_sums[i]);
  }
}

// Joins the columns of each window, and divides its product by its norm.
KERNEL(score_products, GROUP(64, 4), READS(float, products), READS(float, means), READS(float, spreads),
       READS(float, picture_summary), READS(float, pattern_summary), WRITES(float, target),
       VALUE(Pixels, size), VALUE(Pixels, window), VALUE(int, products_pitch), VALUE(int, channels),
       WORK(100 + 8.0 * window.width * channels)) {
  if (GLOBAL_X >= size.width || GLOBAL_Y >= size.height) return;
  const int width = size.width + window.width - 1;
  float total = 0.0f;
  for (int c = 0; c < channels; ++c) {
    const int first = (GLOBAL_Y * width + GLOBAL_X) * channels + c;
    const float base = AT(means, first);
    float sum = 0.0f;
    float squares = 0.0f;
    for (int x = 0; x < window.width; ++x) {
      const float value = AT(means, first + x * channels) - base;
      sum += value;
      squares += value * value;
      total += AT(spreads, first + x * channels);
    }
    total += float(window.height) * (squares - sum * sum / float(window.width));
  }
  const float norm =
      product_scale(picture_summary, pattern_summary, channels, width, size.height + window.height - 1);
  AT(target, GLOBAL_Y * size.pitch + GLOBAL_X) =
      correlation_score(norm * AT(products, GLOBAL_Y * products_pitch + 2 * GLOBAL_X * channels), total);
}

// Scores a pattern of at most 256 elements directly. Each workgroup standardises it for itself.
KERNEL(score_directly, GROUP(64, 4), VARIANTS(PIXEL, u8, u16, i16, f32), SHARED(float, weights, 256),
       READS(PIXEL, picture), READS(float, pattern), READS(float, pattern_summary), WRITES(float, target),
       VALUE(Pixels, size), VALUE(Pixels, window), VALUE(int, pitch), VALUE(int, channels),
       WORK(100 + 30.0 * window.width * window.height * channels)) {
  const int line = window.width * channels;
  const int own = min(LOCAL_INDEX, line * window.height - 1);
  weights[LOCAL_INDEX] = standardised(AT(pattern, own / line * window.pitch + own % line),
                                      summary_mean(pattern_summary, channels, own % channels),
                                      summary_norm(pattern_summary, channels, window.width, window.height));
  BARRIER();
  const int top = GLOBAL_Y * scored_rows;
  if (GLOBAL_X >= size.width || top >= size.height) return;
  float products[scored_rows];
  float squares[scored_rows];
  UNROLL
  for (int i = 0; i < scored_rows; ++i) products[i] = squares[i] = 0.0f;
  for (int c = 0; c < channels; ++c) {
    float bases[scored_rows];
    float sums[scored_rows];
    UNROLL
    for (int i = 0; i < scored_rows; ++i) {
      bases[i] = float(AT(picture, min(top + i, size.height - 1) * pitch + GLOBAL_X * channels + c));
      sums[i] = 0.0f;
    }
    for (int x = c; x < line; x += channels) {
      // The column slides through registers, so each pixel is loaded once for all the rows.
      const int last = size.height + window.height - 2;
      float values[scored_rows];
      UNROLL
      for (int i = 1; i < scored_rows; ++i)
        values[i] = float(AT(picture, min(top + i - 1, last) * pitch + GLOBAL_X * channels + x));
      for (int y = 0; y < window.height; ++y) {
        UNROLL
        for (int i = 1; i < scored_rows; ++i) values[i - 1] = values[i];
        values[scored_rows - 1] =
            float(AT(picture, min(top + y + scored_rows - 1, last) * pitch + GLOBAL_X * channels + x));
        UNROLL
        for (int i = 0; i < scored_rows; ++i) {
          const float value = values[i] - bases[i];
          sums[i] += value;
          squares[i] += value * value;
          products[i] += value * weights[y * line + x];
        }
      }
    }
    UNROLL
    for (int i = 0; i < scored_rows; ++i)
      squares[i] -= sums[i] * sums[i] / float(window.width * window.height);
  }
  UNROLL
  for (int i = 0; i < scored_rows; ++i) {
    if (top + i < size.height)
      AT(target, (top + i) * size.pitch + GLOBAL_X) = correlation_score(products[i], squares[i]);
  }
}
