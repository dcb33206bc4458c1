#include <cstring>

#include "base/integer_math.h"
#include "base/parallel.h"
#include "imgproc/arguments.h"
#include "imgproc/rows.h"
#include "runtime/host_prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "imgproc/rows_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::rows::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> floats;
constexpr int lanes = static_cast<int>(hn::MaxLanes(floats));

/// Calls `step(tag, i)` with whole vectors, and then with single lanes.
template <class Step>
HWY_INLINE void over(int length, const Step& step) {
  int i = 0;
  for (; i + lanes <= length; i += lanes) step(floats, i);
  for (; i < length; ++i) step(hn::CappedTag<float, 1>(), i);
}

template <class T>
void load_as(const T* HWY_RESTRICT stored, float* HWY_RESTRICT values, int length) {
  for (int i = 0; i < length; ++i) values[i] = static_cast<float>(stored[i]);
}

void load_row(const Image& image, int y, float* values) {
  const int length = row_length(image.shape());
  if (image.shape().type == ElementType::f16) {
    std::transform(image.row<std::uint16_t>(y), image.row<std::uint16_t>(y) + length, values,
                   kernels::from_half);
  } else {
    with_element_type(image.shape().type, [&]<class T>(T) { load_as(image.row<T>(y), values, length); });
  }
}

template <class T>
void store_as(const float* values, kernels::Limits limits, T* stored, int length) {
  if constexpr (std::is_same_v<T, float>) {
    std::memcpy(stored, values, length * sizeof(float));
  } else {
    over(length, [&](auto tag, int i) HWY_ATTR {
      const auto value = hn::LoadU(tag, values + i);
      const auto low = hn::Set(tag, limits.low);
      const auto whole =
          hn::NearestInt(hn::IfThenElse(value > low, hn::Min(value, hn::Set(tag, limits.high)), low));
      const hn::Rebind<T, decltype(tag)> narrow;
      if constexpr (sizeof(T) == 4) {
        hn::StoreU(whole, narrow, stored + i);
      } else {
        hn::StoreU(hn::DemoteTo(narrow, whole), narrow, stored + i);
      }
    });
  }
}

void store_row(const float* values, const Image& image, int y) {
  const ElementType type = image.shape().type;
  const int length = row_length(image.shape());
  if (type == ElementType::f16) {
    std::transform(values, values + length, image.row<std::uint16_t>(y), kernels::to_half);
  } else {
    with_element_type(type, [&]<class T>(T) { store_as(values, limits_of(type), image.row<T>(y), length); });
  }
}

void weigh_rows(std::span<const float* const> terms, const float* weights, float* sum, int length) {
  // Four sums at a time hide the latency of each.
  int done = 0;
  for (; done + 4 * lanes <= length; done += 4 * lanes) {
    decltype(hn::Zero(floats)) totals[4] = {hn::Zero(floats), hn::Zero(floats), hn::Zero(floats),
                                            hn::Zero(floats)};
    for (std::size_t k = 0; k < terms.size(); ++k) {
      for (int part = 0; part < 4; ++part) {
        totals[part] = hn::MulAdd(hn::LoadU(floats, terms[k] + done + part * lanes),
                                  hn::Set(floats, weights[k]), totals[part]);
      }
    }
    for (int part = 0; part < 4; ++part) hn::StoreU(totals[part], floats, sum + done + part * lanes);
  }
  over(length - done, [&](auto tag, int i) HWY_ATTR {
    auto total = hn::Zero(tag);
    for (std::size_t k = 0; k < terms.size(); ++k)
      total = hn::MulAdd(hn::LoadU(tag, terms[k] + done + i), hn::Set(tag, weights[k]), total);
    hn::StoreU(total, tag, sum + done + i);
  });
}

void extreme_rows(std::span<const float* const> terms, bool is_largest, float* extreme, int length) {
  over(length, [&](auto tag, int i) HWY_ATTR {
    auto best = hn::Set(tag, is_largest ? -INFINITY : INFINITY);
    for (const float* term : terms) {
      const auto next = hn::LoadU(tag, term + i);
      best = hn::IfThenElse(is_largest ? next > best : next < best, next, best);
    }
    hn::StoreU(best, tag, extreme + i);
  });
}

}  // namespace pixmoor::rows::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor::rows {

HWY_EXPORT(load_row);
HWY_EXPORT(store_row);
HWY_EXPORT(weigh_rows);
HWY_EXPORT(extreme_rows);

void load(const Image& image, int y, float* values) { HWY_DYNAMIC_DISPATCH(load_row)(image, y, values); }

void store(const float* values, const Image& image, int y) {
  HWY_DYNAMIC_DISPATCH(store_row)(values, image, y);
}

void weigh(std::span<const float* const> terms, const float* weights, float* sum, int length) {
  HWY_DYNAMIC_DISPATCH(weigh_rows)(terms, weights, sum, length);
}

void extreme(std::span<const float* const> terms, bool is_largest, float* extreme, int length) {
  HWY_DYNAMIC_DISPATCH(extreme_rows)(terms, is_largest, extreme, length);
}

void fill(const Image& target, const std::function<RowFunction()>& make_row_function) {
  if (target.shape().empty()) return;
  parallel_strips(target.height(), std::max(divide_up(target.height(), 4 * core_count()), 16),
                  [&](int begin, int end) {
                    const RowFunction make = make_row_function();
                    Row values(row_length(target.shape()));
                    for (int y = begin; y < end; ++y) {
                      make(y, values.data());
                      store(values.data(), target, y);
                    }
                  });
}

Cache::Cache(const Image& image, int count, int margin, std::function<void(float*)> prepare)
    : image_(image),
      margin_(margin * image.channels()),
      prepare_(std::move(prepare)),
      slots_(count, {-1, {}}) {}

const float* Cache::row(int y, int place) {
  const int count = static_cast<int>(slots_.size());
  auto& [held, values] = slots_[place - round_down(place, count)];
  if (held != y) {
    held = y;
    values.resize(row_length(image_.shape()) + 2 * margin_);
    load(image_, y, &values[margin_]);
    if (prepare_) prepare_(&values[margin_]);
  }
  return &values[margin_];
}

void extend(float* first, const Shape& shape, int margin, int border, float constant) {
  for (int away = 1; away <= margin; ++away) {
    for (const int x : {-away, shape.width - 1 + away}) {
      const int from = kernels::inside_border(border, x, shape.width);
      for (int c = 0; c < shape.channels; ++c)
        first[x * shape.channels + c] = from < 0 ? constant : first[from * shape.channels + c];
    }
  }
}

}  // namespace pixmoor::rows
#endif
