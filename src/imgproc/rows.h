// The CPU back end's operators work on rows of floats, which hold every 8-bit and 16-bit value exactly. These
// are their vectorised steps.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "pixmoor/image.h"

namespace pixmoor::rows {

using Row = std::vector<float>;

void load(const Image& image, int y, float* values);
/// Writes row `y` of the image, rounding and saturating to its type.
void store(const float* values, const Image& image, int y);

/// `sum[i]` becomes the sum over k of `terms[k][i] * weights[k]`. A term may be `sum` itself.
void weigh(std::span<const float* const> terms, const float* weights, float* sum, int length);
/// `extreme[i]` becomes the largest or the smallest of `terms[k][i]`.
void extreme(std::span<const float* const> terms, bool is_largest, float* extreme, int length);

/// Computes the values of row y.
using RowFunction = std::function<void(int, float*)>;
/// Fills every row of `target`, on all cores. `make_row_function` is called once for each strip of rows, so
/// that the row function that it returns can keep scratch space.
void fill(const Image& target, const std::function<RowFunction()>& make_row_function);

/// Keeps the rows of an image that were used last, as floats with `margin` spare pixels on each side.
class Cache {
 public:
  /// `prepare` is called on each row's first pixel, once it has been loaded.
  Cache(const Image& image, int count, int margin = 0, std::function<void(float*)> prepare = {});

  /// Returns the first pixel of row y. `slot` chooses where the row is kept, modulo `count`, so rows with up
  /// to `count` consecutive slots stay valid together.
  const float* row(int y, int place);

 private:
  const Image& image_;
  std::size_t margin_;
  std::function<void(float*)> prepare_;
  std::vector<std::pair<int, Row>> slots_;
};

/// Fills `margin` pixels on each side of a row by a Border's rule, or with `constant`.
void extend(float* first, const Shape& shape, int margin, int border, float constant = 0);

}  // namespace pixmoor::rows
