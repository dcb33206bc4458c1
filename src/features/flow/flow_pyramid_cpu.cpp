// The CPU's way into dense inverse search and out again: the pyramid, its contrast, and the full-size result.
// The compiler vectorises the loops along rows.
#include <vector>

#include "features/flow/flow_cpu.h"
#include "imgproc/to_grey.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/flow/flow_pyramid_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {

using kernels::FlowLevel;

template <class T, int Channels>
HWY_FLATTEN void add_picture_row(const T* __restrict pixels, const std::uint8_t* __restrict mask, int width,
                                 float to_levels, float* __restrict sums, float* __restrict counts) {
  for (int x = 0; x < width; ++x) {
    const auto at = [&](int channel) {
      return static_cast<float>(pixels[x * Channels + channel % Channels]);
    };
    const float grey = to_levels * (Channels == 1 ? at(0) : kernels::luma(at(0), at(1), at(2)));
    const float shown = Channels == 4 && at(3) == 0 ? 0 : mask[x] != 0 ? 1 : 0;
    const float count = kernels::is_visible(grey) ? shown : 0;
    sums[x] += count != 0 ? grey : 0;
    counts[x] += count;
  }
}

template <class T>
void load_typed_rows(const HostFlow& flow, const Image& picture, const Image& mask, int begin, int end) {
  const FlowLevel level = flow.level;
  const int width = picture.width();
  const std::vector<std::uint8_t> unmasked(width, 1);
  std::vector<float> sums;
  std::vector<float> counts;
  const auto add_row = picture.channels() == 1   ? add_picture_row<T, 1>
                       : picture.channels() == 3 ? add_picture_row<T, 3>
                                                 : add_picture_row<T, 4>;
  for (int y = begin; y < end; ++y) {
    sums.assign(width, 0);
    counts.assign(width, 0);
    for (int k = 0; k < level.scale; ++k) {
      const int row = std::min(y * level.scale + k, picture.height() - 1);
      add_row(picture.row<T>(row), mask.shape().empty() ? unmasked.data() : mask.row(row), width,
              level_scale(picture.shape().type), sums.data(), counts.data());
    }
    for (std::vector<float>* row : {&sums, &counts}) {
      row->resize(static_cast<std::size_t>(level.width) * level.scale, row->back());
      for (int length = level.width * level.scale / 2; length >= level.width; length /= 2) {
        for (int x = 0; x < length; ++x) (*row)[x] = (*row)[2 * x] + (*row)[2 * x + 1];
      }
    }
    float* greys = flow.greys + level.grey + y * level.width;
    for (int x = 0; x < level.width; ++x)
      greys[x] = kernels::visible_mean(sums[x], counts[x], static_cast<float>(level.scale * level.scale));
  }
}

void load_rows(const HostFlow& flow, const Image& picture, const Image& mask, int begin, int end) {
  const ElementType type = picture.shape().type;
  (type == ElementType::u8    ? load_typed_rows<std::uint8_t>
   : type == ElementType::u16 ? load_typed_rows<std::uint16_t>
                              : load_typed_rows<float>)(flow, picture, mask, begin, end);
}

/// Sums down the columns of the visible pixels, of their count and of their squares, with a margin.
struct ColumnSums {
  static constexpr int margin = kernels::contrast_radius;
  static_assert(margin >= 2, "halving reads two pixels past a row's end");

  void clear(int width) {
    for (std::vector<float>* row : {&values, &counts, &squares}) row->assign(width + 2 * margin, 0);
  }
  HWY_FLATTEN void add(const float* __restrict row, int width, float weight) {
    float* __restrict to_values = values.data() + margin;
    float* __restrict to_counts = counts.data() + margin;
    float* __restrict to_squares = squares.data() + margin;
    for (int x = 0; x < width; ++x) {
      const float count = kernels::is_visible(row[x]) ? weight : 0;
      to_counts[x] += count;
      to_values[x] += count * row[x];
      to_squares[x] += count * row[x] * row[x];
    }
  }

  std::vector<float> values, counts, squares;
};

HWY_FLATTEN void halve_rows(const HostFlow& flow, const FlowLevel& finer, int begin, int end) {
  const FlowLevel level = flow.level;
  ColumnSums sums;
  for (int y = begin; y < end; ++y) {
    sums.clear(finer.width);
    for (int k = 0; k < 4; ++k) {
      sums.add(flow.greys + finer.grey + std::clamp(2 * y + k - 1, 0, finer.height - 1) * finer.width,
               finer.width, k % 3 == 0 ? 1 : 3);
    }
    float* values = sums.values.data() + ColumnSums::margin;
    float* counts = sums.counts.data() + ColumnSums::margin;
    for (float* row : {values, counts}) {
      row[-1] = row[0];
      row[finer.width] = row[finer.width + 1] = row[finer.width - 1];
    }
    const auto filtered = [](const float* at) { return at[-1] + 3 * (at[0] + at[1]) + at[2]; };
    float* __restrict greys = flow.greys + level.grey + y * level.width;
    for (int x = 0; x < level.width; ++x)
      greys[x] = kernels::visible_mean(filtered(values + 2 * x), filtered(counts + 2 * x), 64);
  }
}

HWY_FLATTEN void find_contrast_rows(const HostFlow& flow, int begin, int end) {
  constexpr int radius = kernels::contrast_radius;
  constexpr int border = kernels::contrast_border;
  const FlowLevel level = flow.level;
  const int pitch = kernels::contrast_pitch(level);
  float* first = flow.contrasts + level.contrast - border;
  std::fill(first + (begin == 0 ? -border : begin) * pitch,
            first + (end == level.height ? end + border : end) * pitch, kernels::hidden_pixel);
  const float* greys = flow.greys + level.grey;
  ColumnSums sums;
  for (int y = begin; y < end; ++y) {
    sums.clear(level.width);
    for (int row = std::max(y - radius, 0); row <= std::min(y + radius, level.height - 1); ++row)
      sums.add(greys + row * level.width, level.width, 1);
    const auto across = [](const float* at) {
      float sum = 0;
      for (int k = 0; k <= 2 * radius; ++k) sum += at[k];
      return sum;
    };
    float* __restrict contrasts = first + y * pitch + border;
    for (int x = 0; x < level.width; ++x) {
      contrasts[x] = kernels::local_contrast(greys[y * level.width + x], across(&sums.counts[x]),
                                             across(&sums.values[x]), across(&sums.squares[x]),
                                             kernels::noise_variance(level));
    }
  }
}

/// Resamples a plane bilinearly, a row at a time. Pixel x reads it at x * scale + shift.
class PlaneScaler {
 public:
  PlaneScaler(const float* plane, Size size, float scale, float shift, int width)
      : plane_(plane), size_(size), scale_(scale), shift_(shift), mixed_(size.width + 1) {
    for (int x = 0; x < width; ++x) {
      const float column = position(x, size.width);
      columns_.push_back(static_cast<int>(column));
      shares_.push_back(column - std::floor(column));
    }
  }

  HWY_INLINE void write_row(int y, float gain, float* __restrict target, int step) {
    const float row = position(y, size_.height);
    const float* upper = plane_ + static_cast<int>(row) * size_.width;
    const float* lower = plane_ + static_cast<int>(std::ceil(row)) * size_.width;
    const float down = row - std::floor(row);
    float* __restrict mixed = mixed_.data();
    for (int x = 0; x < size_.width; ++x) mixed[x] = gain * (upper[x] + down * (lower[x] - upper[x]));
    for (std::size_t x = 0; x < columns_.size(); ++x)
      target[step * x] = mixed[columns_[x]] + shares_[x] * (mixed[columns_[x] + 1] - mixed[columns_[x]]);
  }

 private:
  float position(int pixel, int side) const {
    return std::clamp(static_cast<float>(pixel) * scale_ + shift_, 0.0F, static_cast<float>(side - 1));
  }

  const float* plane_;
  Size size_;
  float scale_;
  float shift_;
  std::vector<float> mixed_;
  std::vector<int> columns_;
  std::vector<float> shares_;
};

HWY_FLATTEN void store_rows(const HostFlow& flow, const Image& vectors, const Image& confidence, int begin,
                            int end) {
  const FlowLevel level = flow.level;
  const auto scale = static_cast<float>(level.scale);
  for (int c = 0; c < 2; ++c) {
    PlaneScaler scaler(flow.flows[0] + 2 * level.field + c * level.width * level.height,
                       {level.width, level.height}, 1 / scale, 0.5F / scale - 0.5F, vectors.width());
    for (int y = begin; y < end; ++y) scaler.write_row(y, scale, vectors.row<float>(y) + c, 2);
  }
  const float to_patches = 1 / (scale * kernels::patch_stride);
  PlaneScaler scaler(flow.confidences + level.patches,
                     {kernels::patches_along(level.width), kernels::patches_along(level.height)}, to_patches,
                     to_patches / 2, vectors.width());
  for (int y = begin; y < end; ++y) scaler.write_row(y, 1, confidence.row<float>(y), 1);
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(load_rows);
HWY_EXPORT(halve_rows);
HWY_EXPORT(find_contrast_rows);
HWY_EXPORT(store_rows);

void HostFlow::load(const Image& picture, const Image& mask) const {
  in_strips(HWY_DYNAMIC_DISPATCH(load_rows), level.height, picture, mask);
}

void HostFlow::halve(const kernels::FlowLevel& finer) const {
  in_strips(HWY_DYNAMIC_DISPATCH(halve_rows), level.height, finer);
}

void HostFlow::find_contrast() const { in_strips(HWY_DYNAMIC_DISPATCH(find_contrast_rows), level.height); }

void HostFlow::store(const Image& vectors, const Image& confidence) const {
  in_strips(HWY_DYNAMIC_DISPATCH(store_rows), vectors.height(), vectors, confidence);
}

}  // namespace pixmoor
#endif
