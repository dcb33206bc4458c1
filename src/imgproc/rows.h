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
/// It rounds and saturates.
void store(const float* values, const Image& image, int y);

/// `sum[i]` becomes the sum over k of `terms[k][i] * weights[k]`. A term may be `sum` itself.
void weigh(std::span<const float* const> terms, const float* weights, float* sum, int length);
/// `extreme[i]` becomes the largest or the smallest of `terms[k][i]`.
void extreme(std::span<const float* const> terms, bool is_largest, float* extreme, int length);
/// The same for the median of 9 or 25 terms.
void median(std::span<const float* const> terms, float* median, int length);

/// Fills each row of `target` from `make(y, values)`, on all cores. `make_maker` is called for each strip of
/// rows, so that what it returns can keep scratch space.
using Maker = std::function<void(int, float*)>;
void fill(const Image& target, const std::function<Maker()>& make_maker);

/// Keeps the rows of an image that were used last, as floats with `margin` spare pixels on each side.
class Cache {
 public:
  /// `prepare` is called on each row's first pixel, once it has been loaded.
  Cache(const Image& image, int count, int margin = 0, std::function<void(float*)> prepare = {});

  /// The first pixel of row y. Any `count` consecutive values of `place` stay valid together.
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
