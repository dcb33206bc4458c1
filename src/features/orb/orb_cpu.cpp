// The CPU back end's ORB, which orb.cpp describes.
#include <bit>
#include <span>
#include <vector>

#include "base/integer_math.h"
#include "base/parallel.h"
#include "features/orb/orb.h"
#include "imgproc/to_grey.h"
#include "imgproc/to_grey.shared.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/orb/orb_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using kernels::orb_border;
using kernels::OrbLevel;
using ByteLanes = hn::ScalableTag<std::uint8_t>;

constexpr ByteLanes bytes;
constexpr int lanes = hn::MaxLanes(bytes);

template <int Channels, class T>
void grey_row(const T* HWY_RESTRICT source, std::uint8_t* HWY_RESTRICT target, int width, float scale) {
  for (int x = 0; x < width; ++x) {
    const auto level = [&](int c) HWY_ATTR {
      const T value = source[x * Channels + c % Channels];
      return sizeof(T) == 1 ? static_cast<int>(value) : kernels::to_level(value, scale);
    };
    target[x] = kernels::whole_luma(level(0), level(1), level(2));
  }
}

template <class T>
void grey_row(const Image& image, int y, std::uint8_t* target) {
  const auto convert = image.channels() == 1   ? grey_row<1, T>
                       : image.channels() == 3 ? grey_row<3, T>
                                               : grey_row<4, T>;
  convert(image.row<T>(y), target, image.width(), level_scale(image.shape().type));
}

void start_pyramid(const Image& image, std::uint8_t* pyramid, int pitch, int begin, int end) {
  const ElementType type = image.shape().type;
  const auto convert = type == ElementType::u8    ? grey_row<std::uint8_t>
                       : type == ElementType::u16 ? grey_row<std::uint16_t>
                                                  : grey_row<float>;
  for (int y = begin; y < end; ++y) convert(image, y, pyramid + y * pitch);
}

// Fetches the left and right neighbours, in the finer level, of each pixel in a row of the coarser one. At a
// scale factor of 2 or less those of eight pixels lie within 16 bytes, and a shuffle is faster than a gather.
class NeighbourFetcher {
 public:
  NeighbourFetcher(std::span<const int> places, int fine_width)
      : starts_(places.size() / 8), shuffles_(2 * places.size()) {
    for (std::size_t x = 0; x < places.size(); ++x) {
      starts_[x / 8] = std::min(places[x / 8 * 8] >> 7, fine_width - 16);
      shuffles_[2 * x] = (places[x] >> 7) - starts_[x / 8];
      shuffles_[2 * x + 1] = shuffles_[2 * x] + 1;
    }
  }

  void fetch(const std::uint8_t* row, std::uint8_t* HWY_RESTRICT pairs) const {
    const hn::Full128<std::uint8_t> block;
    const std::uint8_t* shuffle = shuffles_.data();
    for (const int start : starts_) {
      hn::StoreU(hn::TableLookupBytes(hn::LoadU(block, row + start), hn::LoadU(block, shuffle)), block,
                 pairs);
      shuffle += 16;
      pairs += 16;
    }
  }

 private:
  std::vector<int> starts_;
  std::vector<std::uint8_t> shuffles_;
};

void shrink_rows(std::uint8_t* pyramid, const OrbLevel& fine, const OrbLevel& coarse, std::uint32_t stride,
                 int begin, int end) {
  const hn::ScalableTag<std::int16_t> shorts;
  const hn::Rebind<std::uint8_t, decltype(shorts)> narrow;
  const int pitch = coarse.pitch;
  std::vector<int> places(pitch);
  std::vector<std::int16_t> weights(pitch);
  for (int x = 0, last = coarse.width - 1; x < pitch; ++x) {
    places[x] = kernels::finer_position(std::min(x, last), stride);
    weights[x] = places[x] & 127;
  }
  const NeighbourFetcher fetcher(places, fine.width);
  std::vector<std::uint8_t> lines(std::size_t{4} * pitch);
  std::uint8_t* const pairs = lines.data();
  const auto mixed = [&, weight = weights.data()](int line, int x) HWY_ATTR {
    const auto pair = hn::BitCast(shorts, hn::LoadU(bytes, pairs + 2 * (line * pitch + x)));
    const auto left = pair & hn::Set(shorts, 255);
    const auto right = hn::ShiftRight<8>(pair) & hn::Set(shorts, 255);
    return hn::ShiftLeft<7>(left) + (right - left) * hn::LoadU(shorts, weight + x);
  };
  for (int y = begin; y < end; ++y) {
    const int place = kernels::finer_position(y, stride);
    const int nearer = (place + 64) >> 7;
    const int farther = nearer == place >> 7 ? nearer + 1 : nearer - 1;
    fetcher.fetch(pyramid + fine.offset + nearer * fine.pitch, pairs);
    fetcher.fetch(pyramid + fine.offset + farther * fine.pitch, pairs + 2 * pitch);
    // The farther row's weight is at most a half, which fits 16 bits of fraction if it is negated.
    const auto weight = hn::Set(shorts, -512 * std::abs(place - 128 * nearer));
    std::uint8_t* out = pyramid + coarse.offset + y * pitch;
    for (int x = 0; x < pitch; x += hn::MaxLanes(shorts)) {
      const auto base = mixed(0, x);
      const auto sum = base + hn::MulHigh(base - mixed(1, x), weight);
      hn::StoreU(hn::DemoteTo(narrow, hn::ShiftRight<7>(sum + hn::Set(shorts, 64))), narrow, out + x);
    }
  }
}

// Reduces each arc of nine pixels of FAST's circle with `tighter`, and the 16 results with `looser`: min and
// max for bright arcs, and the reverse for dark ones. Neighbouring arcs share the work on eight pixels.
template <class Tighter, class Looser>
HWY_INLINE hn::Vec<ByteLanes> best_arc(const hn::Vec<ByteLanes> (&ring)[16], Tighter tighter, Looser looser) {
  hn::Vec<ByteLanes> twos[8];
  hn::Vec<ByteLanes> fours[8];
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) twos[i] = tighter(ring[2 * i], ring[2 * i + 1]);
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) fours[i] = tighter(twos[i], twos[(i + 1) % 8]);
  const auto arc = [&](int i) HWY_ATTR {
    return tighter(tighter(fours[i], fours[(i + 2) % 8]),
                   looser(ring[(2 * i + 15) % 16], ring[(2 * i + 8) % 16]));
  };
  return looser(looser(looser(arc(0), arc(1)), looser(arc(2), arc(3))),
                looser(looser(arc(4), arc(5)), looser(arc(6), arc(7))));
}

HWY_FLATTEN void score_row(const std::uint8_t* row, int pitch, int end, std::uint8_t* scores) {
  const auto lower = [](auto a, auto b) HWY_ATTR { return hn::Min(a, b); };
  const auto higher = [](auto a, auto b) HWY_ATTR { return hn::Max(a, b); };
  for (int x = orb_border - 1; x < end; x += lanes) {
    hn::Vec<ByteLanes> ring[16];
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i)
      ring[i] = hn::LoadU(bytes, row + x + kernels::ring_y(i) * pitch + kernels::ring_x(i));
    const auto centre = hn::LoadU(bytes, row + x);
    hn::StoreU(hn::Max(hn::SaturatedSub(best_arc(ring, lower, higher), centre),
                       hn::SaturatedSub(centre, best_arc(ring, higher, lower))),
               bytes, scores + x);
  }
}

void find_corners(const std::uint8_t* pyramid, const OrbLevel& level, const Image& mask, int threshold,
                  int begin, int end, std::vector<kernels::Corner>& corners) {
  const int pitch = level.pitch + lanes;
  const int right = level.width - orb_border;
  std::vector<std::uint8_t> scores(static_cast<std::size_t>(pitch) * (end - begin + 2));
  for (int y = begin - 1; y <= end; ++y)
    score_row(pyramid + level.offset + y * level.pitch, level.pitch, right + 1,
              &scores[(y - begin + 1) * pitch]);
  std::vector<int> columns(pitch);
  for (int y = begin; y < end; ++y) {
    const std::uint8_t* row = &scores[(y - begin + 1) * pitch];
    int count = 0;
    for (int first = orb_border; first < right; first += lanes) {
      const auto at = [&](int step) HWY_ATTR { return hn::LoadU(bytes, row + first + step); };
      const auto side = [&](int sign) HWY_ATTR {
        return hn::Max(hn::Max(at(sign * pitch - 1), at(sign * pitch)),
                       hn::Max(at(sign * pitch + 1), at(sign)));
      };
      std::uint64_t found = 0;
      hn::StoreMaskBits(bytes,
                        hn::AndNot(side(1) > at(0), at(0) > hn::Max(side(-1), hn::Set(bytes, threshold))),
                        reinterpret_cast<std::uint8_t*>(&found));
      // Most vectors have at most two corners. Listing two whether or not they exist saves a branch that
      // cannot be predicted.
      do {
        for (int i = 0; i < 2; ++i) {
          columns[count] = first + std::countr_zero(found);
          count += found != 0 ? 1 : 0;
          found &= found - 1;
        }
      } while (found != 0);
    }
    for (const int x : std::span(columns).first(count)) {
      if (x >= right || (!mask.shape().empty() &&
                         !kernels::is_unmasked(mask.row(0), 0, static_cast<int>(mask.pitch()), level, x, y)))
        continue;
      corners.push_back(
          kernels::make_corner(x, y, row[x], row[x - 1], row[x + 1], row[x - pitch], row[x + pitch]));
    }
  }
}

kernels::Heading find_heading(const std::uint8_t* centre, int pitch) {
  int moment_x = 0;
  int moment_y = 0;
  for (int y = -kernels::orb_disc_radius; y <= kernels::orb_disc_radius; ++y) {
    for (int x = -16; x < 16; ++x) {
      const int value = centre[y * pitch + x] * (kernels::is_in_disc(x, y) ? 1 : 0);
      moment_x += x * value;
      moment_y += y * value;
    }
  }
  return kernels::heading_of(moment_x, moment_y);
}

kernels::Heading describe_corner(const std::uint8_t* centre, int pitch, const kernels::float4* pattern,
                                 std::uint8_t* descriptor) {
  constexpr int side = 2 * kernels::orb_test_reach + 1;
  constexpr int padded = 48;
  const hn::CappedTag<std::uint16_t, 16> halves;
  const hn::Rebind<std::uint8_t, decltype(halves)> narrow;
  constexpr int step = hn::MaxLanes(halves);
  std::array<std::uint16_t, side * padded + step> patch;
  const std::uint8_t* origin = centre - orb_border * (pitch + 1);
  std::fill_n(patch.end() - step, step, 0);
  for (int i = 0; i < side * padded; i += step) {
    auto sum = hn::Zero(halves);
#pragma GCC unroll 7
    for (int k = 0; k < 7; ++k)
      sum += hn::PromoteTo(halves, hn::LoadU(narrow, origin + (i / padded + k) * pitch + i % padded)) *
             hn::Set(halves, kernels::orb_blur_tap(k));
    hn::StoreU(sum, halves, &patch[i]);
  }
  for (int i = 0; i < side * padded; i += step) {
    auto sum = hn::Zero(halves);
#pragma GCC unroll 7
    for (int k = 0; k < 7; ++k)
      sum += hn::MulHigh(hn::LoadU(halves, &patch[i + k]), hn::Set(halves, kernels::orb_blur_tap(k) << 8));
    hn::StoreU(sum, halves, &patch[i]);
  }
  const kernels::Heading heading = find_heading(centre, pitch);
  std::array<int, std::size_t{2} * orb_tests> places;
  const auto* points = reinterpret_cast<const float*>(pattern);
  for (std::size_t i = 0; i < places.size(); ++i)
    places[i] = kernels::turned_index(heading, points[2 * i], points[2 * i + 1], padded);
  for (int i = 0; i < binary_descriptor_bytes; ++i) {
    int byte = 0;
    for (int bit = 0; bit < 8; ++bit)
      byte |= (patch[places[16 * i + 2 * bit]] < patch[places[16 * i + 2 * bit + 1]] ? 1 : 0) << bit;
    descriptor[i] = byte;
  }
  return heading;
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(start_pyramid);
HWY_EXPORT(shrink_rows);
HWY_EXPORT(find_corners);
HWY_EXPORT(describe_corner);

namespace {

using kernels::Corner;
using kernels::orb_border;
using kernels::OrbLevel;
using kernels::RankedCorner;

constexpr int strip_rows = 48;

std::vector<RankedCorner> choose_corners(const std::uint8_t* pyramid, const OrbLevel& level,
                                         const Image& mask, const OrbPlan& plan) {
  const int rows = level.height - 2 * orb_border;
  std::vector<std::vector<Corner>> strips(divide_up(rows, strip_rows));
  parallel_strips(rows, strip_rows, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(find_corners)(pyramid, level, mask, plan.threshold, orb_border + begin,
                                       orb_border + end, strips[begin / strip_rows]);
  });
  std::array<int, 256> counts{};
  std::vector<int> cell_maxima(plan.cells);
  for (const std::vector<Corner>& strip : strips) {
    for (const Corner& corner : strip) {
      ++counts[corner.detail & 255];
      if (level.cell_side == 0) continue;
      int& maximum = cell_maxima[kernels::cell_of(level, corner)];
      maximum = std::max(maximum, kernels::cell_priority(level, corner));
    }
  }
  int least_score = 256;
  for (int stronger = 0; least_score > 0 && stronger < 2 * level.quota;) stronger += counts[--least_score];

  std::vector<RankedCorner> ranked;
  for (const std::vector<Corner>& strip : strips) {
    for (const Corner& corner : strip) {
      const bool leads = level.cell_side > 0 && cell_maxima[kernels::cell_of(level, corner)] ==
                                                    kernels::cell_priority(level, corner);
      if (leads || (corner.detail & 255) >= least_score)
        ranked.push_back({corner,
                          kernels::harris_response(pyramid, kernels::pixel_of(level, corner), level.pitch),
                          leads ? 1 : 0});
    }
  }
  // A lambda is inlined, where a pointer to the function would be called.
  std::ranges::sort(ranked, [](const auto& a, const auto& b) { return kernels::outranks(a, b); });
  ranked.resize(std::min<std::size_t>(ranked.size(), level.quota));
  return ranked;
}

}  // namespace

FeatureSet orb_cpu(Stream& stream, const Image& image, const Image& mask, const OrbPlan& plan) {
  constexpr int vector_spill = 64;
  const Buffer<std::uint8_t> storage(stream, plan.pyramid_bytes + vector_spill);
  std::uint8_t* pyramid = storage.on_cpu(stream).data();
  for (std::size_t i = 0; i < plan.levels.size(); ++i) {
    parallel_strips(plan.levels[i].height, strip_rows, [&](int begin, int end) {
      if (i == 0) HWY_DYNAMIC_DISPATCH(start_pyramid)(image, pyramid, plan.levels[0].pitch, begin, end);
      if (i > 0)
        HWY_DYNAMIC_DISPATCH(shrink_rows)(pyramid, plan.levels[i - 1], plan.levels[i], plan.stride, begin,
                                          end);
    });
  }
  std::vector<std::vector<RankedCorner>> by_level(plan.levels.size());
  parallel_for(static_cast<int>(by_level.size()),
               [&](int i) { by_level[i] = choose_corners(pyramid, plan.levels[i], mask, plan); });
  std::vector<std::pair<int, RankedCorner>> chosen;
  for (int i = 0; i < std::ssize(by_level); ++i) {
    for (const RankedCorner& corner : by_level[i]) chosen.emplace_back(i, corner);
  }

  FeatureSet set;
  set.size = static_cast<int>(chosen.size());
  set.reserve(stream, set.size_bound(), binary_descriptor_bytes);
  const auto keypoints = Buffer<kernels::OrbKeypoint>(set.keypoints).on_cpu(stream);
  const Image descriptors = on_cpu(stream, set.descriptors);
  parallel_strips(set.size_bound(), 64, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      const auto& [index, ranked] = chosen[i];
      const OrbLevel& level = plan.levels[index];
      const kernels::Heading heading =
          HWY_DYNAMIC_DISPATCH(describe_corner)(pyramid + kernels::pixel_of(level, ranked.corner),
                                                level.pitch, plan.pattern.data(), descriptors.row(i));
      keypoints[i] = kernels::make_keypoint(level, index, ranked, heading);
    }
  });
  return set;
}

}  // namespace pixmoor
#endif
