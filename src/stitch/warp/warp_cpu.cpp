// The inverse warp (see warp.h) on the CPU, vectorised with Highway. Positions and weights are computed with
// one pixel in each lane; colours are then interpolated with one channel in each lane.
#include <cstring>
#include <utility>
#include <vector>

#include "base/integer_math.h"
#include "base/parallel.h"
#include "platform/compiler.h"
#include "stitch/warp/warp.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stitch/warp/warp_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
using Four = hn::FixedTag<float, 4>;
using Vector = hn::Vec<Floats>;
using Pixel = hn::Vec<Four>;

constexpr Floats floats;
constexpr Ints ints;
constexpr Four four;
constexpr int lanes = hn::MaxLanes(floats);
// Pixels are processed in runs that are short enough for their intermediate values to stay in the L1 cache.
constexpr int run = 128;

template <class T>
using Run = std::array<T, run>;

HWY_INLINE Vector all(float value) { return hn::Set(floats, value); }
HWY_INLINE Vector load(const float& first) { return hn::LoadU(floats, &first); }
HWY_INLINE void store(Vector values, float& first) { hn::StoreU(values, floats, &first); }

/// The table of columns, one padded array for each coordinate.
struct Columns {
  explicit Columns(std::span<const kernels::float4> table) {
    for (std::size_t i = 0; i < round_up(table.size(), run); ++i) {
      const kernels::float4& column = table[std::min(i, table.size() - 1)];
      x.push_back(column.x);
      y.push_back(column.y);
      z.push_back(column.z);
      cell.push_back(column.w);
    }
  }
  std::vector<float> x, y, z, cell;
};

struct Places {
  Run<float> x, y, z;  // directions, which become places, and then pixels clamped to the photo
  Run<float> inside;   // 1 or 0
  Run<float> falloff;
};

// These loops call the functions that the kernel calls, and the compiler vectorises them. It can do so
// because each is short, the lens is a constant, and the parameters are copies that no store can change.
HWY_FLATTEN void find_directions(int projection, const Columns& columns, kernels::float4 row, int first,
                                 Places& places) {
  Places table;
  std::copy_n(&columns.x[first], run, table.x.begin());
  std::copy_n(&columns.y[first], run, table.y.begin());
  std::copy_n(&columns.z[first], run, table.z.begin());
  for (int i = 0; i < run; ++i) {
    const kernels::float4 towards =
        kernels::surface_direction(projection, {table.x[i], table.y[i], table.z[i], 0}, row);
    places.x[i] = towards.x;
    places.y[i] = towards.y;
    places.z[i] = towards.z;
  }
}

template <int Model>
HWY_FLATTEN void project_run(const kernels::DeviceMap map, Places& places) {
  for (int i = 0; i < run; ++i) {
    const kernels::float4 place =
        kernels::project_direction(map, Model, {places.x[i], places.y[i], places.z[i], 0});
    places.x[i] = place.x;
    places.y[i] = place.y;
  }
}

HWY_FLATTEN void to_sampling_points(const kernels::DeviceMap map, const kernels::Tone tone, Places& places) {
  for (int i = 0; i < run; ++i) {
    const kernels::float4 point = kernels::sampling_point(map, tone, {places.x[i], places.y[i], 0, 0});
    places.x[i] = point.x;
    places.y[i] = point.y;
    places.falloff[i] = point.z;
    places.inside[i] = point.w;
  }
}

// The vector form of displace(). The pixels of a vector mostly lie in one cell, and then nothing is gathered.
void displace_run(const kernels::DeviceMap map, const float* all_nodes, Places& places) {
  const float* nodes = all_nodes + 2 * map.first_node;
  const auto position = [](Vector place, float scale, float shift, int count) HWY_ATTR {
    return hn::Min(hn::Max(hn::MulAdd(place, all(scale), all(shift)), all(0)), all(1)) *
           all(static_cast<float>(count - 1));
  };
  for (int i = 0; i < run; i += lanes) {
    const Vector x = position(load(places.x[i]), map.grid_scale[0], map.grid_shift[0], map.columns);
    const Vector y = position(load(places.y[i]), map.grid_scale[1], map.grid_shift[1], map.rows);
    const Vector left = hn::Min(hn::Floor(x), all(static_cast<float>(map.columns - 2)));
    const Vector top = hn::Min(hn::Floor(y), all(static_cast<float>(map.rows - 2)));
    const auto at =
        hn::ShiftLeft<1>(hn::ConvertTo(ints, hn::MulAdd(top, all(static_cast<float>(map.columns)), left)));
    const int first = hn::GetLane(at);
    const bool is_one_cell = hn::AllTrue(ints, at == hn::Set(ints, first));
    const auto node = [&](int offset) HWY_ATTR {
      return is_one_cell ? all(nodes[first + offset]) : hn::GatherIndex(floats, nodes + offset, at);
    };
    const auto along = [&](int offset) HWY_ATTR {
      const Vector before = node(offset);
      return hn::MulAdd(x - left, node(offset + 2) - before, before);
    };
    for (int c = 0; c < 2; ++c) {
      float& place = (c == 0 ? places.x : places.y)[i];
      const Vector upper = along(c);
      store(load(place) + hn::MulAdd(y - top, along(2 * map.columns + c) - upper, upper), place);
    }
  }
}

void find_places(const HostWarp& warp, const Columns& columns, int y, int first, Places& places) {
  const kernels::DeviceMap& map = warp.parameters.map;
  find_directions(map.projection, columns, warp.rows[y], first, places);
#define LENS_CASE(number, ...) \
  if (map.lens == (number)) project_run<number>(map, places);
  PIXMOOR_LENS_MODELS(LENS_CASE)
#undef LENS_CASE
  if (map.columns > 0) displace_run(map, warp.nodes, places);
  to_sampling_points(map, warp.parameters.tone, places);
}

/// Catmull-Rom's four taps along one axis.
struct Taps {
  explicit Taps(const Run<float>& positions) {
    for (int i = 0; i < run; i += lanes) {
      const auto whole = hn::ConvertTo(ints, load(positions[i]));
      const Vector t = load(positions[i]) - hn::ConvertTo(floats, whole);
      hn::StoreU(whole - hn::Set(ints, 1), ints, &first[i]);
      store(t * hn::MulAdd(t, hn::NegMulAdd(t, all(0.5F), all(1)), all(-0.5F)), weights[0][i]);
      store(hn::MulAdd(t * t, hn::MulAdd(t, all(1.5F), all(-2.5F)), all(1)), weights[1][i]);
      store(t * hn::MulAdd(t, hn::NegMulAdd(t, all(1.5F), all(2)), all(0.5F)), weights[2][i]);
      store(t * t * hn::MulAdd(t, all(0.5F), all(-0.5F)), weights[3][i]);
    }
  }
  Run<int> first;
  std::array<Run<float>, 4> weights;
};

template <class D, class T>
HWY_INLINE hn::Vec<D> load_floats(D d, const T* elements) {
  return hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<D>(), hn::LoadU(hn::Rebind<T, D>(), elements)));
}

// Four adjacent RGB pixels have twelve elements, which are padded so that they can be read in whole vectors.
constexpr int neighbour_elements = 16;
using Neighbours = std::array<float, neighbour_elements>;

template <class T>
HWY_INLINE void mix_rows(const T* corner, std::ptrdiff_t pitch, const Taps& down, int i, Neighbours& mixed) {
  constexpr hn::CappedTag<float, neighbour_elements> d;
  for (std::size_t part = 0; part < 12; part += hn::MaxLanes(d)) {
    auto sum = load_floats(d, corner + part) * hn::Set(d, down.weights[0][i]);
    for (int k = 1; k < 4; ++k)
      sum = hn::MulAdd(load_floats(d, corner + k * pitch + part), hn::Set(d, down.weights[k][i]), sum);
    hn::Store(sum, d, &mixed[part]);
  }
}

HWY_INLINE Pixel mix_columns(const Neighbours& mixed, const Taps& across, int i) {
  const auto column = [&](int k) HWY_ATTR { return hn::LoadU(four, &mixed[3 * k]); };
  const auto weight = [&](int k) HWY_ATTR { return hn::Set(four, across.weights[k][i]); };
  const Pixel last_four = hn::LoadU(four, &mixed[8]);  // narrow vectors leave mixed[12] unwritten
  return hn::MulAdd(column(0), weight(0), column(1) * weight(1)) +
         hn::MulAdd(column(2), weight(2),
                    hn::CombineShiftRightBytes<4>(four, last_four, last_four) * weight(3));
}

/// Four floats for each pixel.
using Colours = std::array<float, std::size_t{4} * run>;

// The next rows of the panorama read the photo a little lower, which the hardware prefetcher does not
// foresee.
template <class T>
HWY_INLINE void prefetch_below(const Image& photo, const Places& places) {
  constexpr int rows_ahead = 4;
  for (int i = 0; i < run; i += 8) {
    const int y = std::min(static_cast<int>(places.y[i]) + rows_ahead, photo.height() - 1);
    platform::prefetch(photo.row<T>(y) + 3 * static_cast<int>(places.x[i]));
  }
}

template <class T>
void sample_bicubic(const Image& photo, const Places& places, int begin, int end, Colours& colours) {
  const Taps across(places.x);
  const Taps down(places.y);
  const auto pitch = static_cast<std::ptrdiff_t>(photo.pitch() / sizeof(T));
  const T* pixels = photo.row<T>(0);
  const int last_x = photo.width() - 1;
  const int last_y = photo.height() - 1;
  std::array<T, 36 + neighbour_elements> clamped{};
  HWY_ALIGN std::array<Neighbours, run> mixed;
  for (int i = begin; i < end; ++i) {
    const int x = across.first[i];
    const int y = down.first[i];
    const bool is_clear =
        x >= 0 && y >= 0 && 3 * x + neighbour_elements <= 3 * (last_x + 1) && y + 3 <= last_y;
    for (int k = 0; k < 4 && !is_clear; ++k) {
      const T* column = pixels + 3 * std::clamp(x + k, 0, last_x);
      for (int row = 0; row < 4; ++row)
        std::memcpy(&clamped[12 * row + 3 * k], column + std::clamp(y + row, 0, last_y) * pitch,
                    3 * sizeof(T));
    }
    mix_rows(is_clear ? pixels + y * pitch + 3 * x : clamped.data(), is_clear ? pitch : 12, down, i,
             mixed[i]);
  }
  for (int i = begin; i < end; ++i) hn::StoreU(mix_columns(mixed[i], across, i), four, &colours[4 * i]);
}

template <class T>
void sample_nearest(const Image& photo, const Places& places, int begin, int end, Colours& colours) {
  const T* last = photo.row<T>(photo.height() - 1) + 3 * (photo.width() - 1);
  const std::array<T, 4> padded_last{last[0], last[1], last[2], 0};
  for (int i = begin; i < end; ++i) {
    const T* pixel =
        photo.row<T>(static_cast<int>(places.y[i] + 0.5F)) + 3 * static_cast<int>(places.x[i] + 0.5F);
    hn::StoreU(load_floats(four, pixel == last ? padded_last.data() : pixel), four, &colours[4 * i]);
  }
}

// The vector form of local_gains(), with a channel in each lane. Neighbouring pixels mostly share their
// nodes.
HWY_FLATTEN void interpolate_gains(const kernels::DeviceMap map, const kernels::GainNodes grid,
                                   const float* nodes, const Places& places, Colours& gains) {
  if (grid.columns == 0) return gains.fill(1);
  Places cells;
  for (int i = 0; i < run; ++i) {
    const kernels::float4 cell = kernels::displacement_cell(
        grid.columns, grid.rows, (places.x[i] + 0.5F) / static_cast<float>(map.width),
        (places.y[i] + 0.5F) / static_cast<float>(map.height));
    cells.z[i] = cell.x;
    cells.x[i] = cell.y;
    cells.y[i] = cell.z;
  }
  for (int i = 0; i < run;) {
    const float* upper = nodes + grid.first + 3 * static_cast<int>(cells.z[i]);
    const float* lower = upper + 3 * grid.columns;
    const Pixel corner = hn::LoadU(four, upper);
    const Pixel across = hn::LoadU(four, upper + 3) - corner;
    const Pixel down = hn::LoadU(four, lower) - corner;
    const Pixel twist = hn::LoadU(four, lower + 3) - hn::LoadU(four, lower) - across;
    for (const float cell = cells.z[i]; i < run && cells.z[i] == cell; ++i) {
      const Pixel x = hn::Set(four, cells.x[i]);
      hn::StoreU(
          hn::MulAdd(hn::MulAdd(twist, x, down), hn::Set(four, cells.y[i]), hn::MulAdd(across, x, corner)),
          four, &gains[4 * i]);
    }
  }
}

/// The largest of the three channels of each pixel in a vector, in each of them.
HWY_INLINE Vector brightest_of(Vector pixels) {
  return hn::Max(hn::Max(hn::Broadcast<0>(pixels), hn::Broadcast<1>(pixels)), hn::Broadcast<2>(pixels));
}

HWY_INLINE Vector rolled_off(float knee, float compression, Vector value) {
  if (compression == 0) return value;
  const Vector above = hn::Max(value - all(knee), all(0));
  const Vector bent = above * all(compression);
  return value - bent * above / (bent + all(1));
}

// The vector form of exposed_colour(), with several whole pixels in each vector.
HWY_INLINE Vector exposed_colours(const kernels::Tone& tone, Vector gains, Vector values) {
  const Vector brightest = brightest_of(values);
  const Vector share = hn::Min((brightest + all(1e-3F)) * all(1 / (tone.noise_floor + 1e-3F)), all(1));
  const Vector plain = rolled_off(kernels::shoulder_level, -tone.shoulder, values);
  const Vector change = gains - all(1);
  const Vector exposed = hn::MulAdd(plain + hn::Min(plain * all(tone.toe_slope), all(tone.offset)),
                                    hn::Min(change, change * share), plain);
  const Vector darkest = hn::Neg(brightest_of(hn::Neg(values)));
  if (tone.top == 0 || hn::AllTrue(floats, darkest <= all(kernels::nearly_burnt))) return exposed;
  const Vector near_white = hn::Min(hn::Max(darkest - all(kernels::nearly_burnt), all(0)) *
                                        all(1 / (kernels::wholly_burnt - kernels::nearly_burnt)),
                                    all(1));
  const Vector whites = gains * all(tone.white + tone.offset);
  return hn::MulAdd(near_white * near_white,
                    hn::Max(all(tone.top + tone.offset), brightest_of(whites)) - whites, exposed);
}

/// Four floats for each pixel.
struct Gains {
  Colours before_tone;
  Colours after_tone;
};

void find_gains(const HostWarp& warp, const Places& places, Gains& gains) {
  const kernels::WarpParameters& parameters = warp.parameters;
  interpolate_gains(parameters.map, parameters.exposure_gains, warp.nodes, places, gains.before_tone);
  interpolate_gains(parameters.map, parameters.seam_gains, warp.nodes, places, gains.after_tone);
  const std::array own{parameters.tone.gain[0], parameters.tone.gain[1], parameters.tone.gain[2], 0.0F};
  for (int i = 0; i < run; ++i) {
    float* total = &gains.before_tone[4 * i];
    hn::StoreU(hn::LoadU(four, own.data()) * hn::Set(four, places.falloff[i]) * hn::LoadU(four, total), four,
               total);
  }
}

// The vector form of apply_tone(). The results are the layer's values.
void tone_pixels(const kernels::WarpParameters parameters, const Gains& gains, Colours& colours) {
  const kernels::Tone& tone = parameters.tone;
  for (int i = 0; i < 4 * run; i += lanes) {
    const Vector values =
        hn::Min(hn::Max(load(colours[i]), all(0)) * all(parameters.to_levels), all(kernels::full_level));
    Vector exposed = exposed_colours(tone, load(gains.before_tone[i]), values);
    if (tone.compression > 0) {
      const Vector brightest = hn::Max(brightest_of(exposed), all(1));
      const Vector above = hn::Max(brightest - all(tone.knee), all(0));
      const Vector bent = above * all(tone.compression);
      exposed = hn::NegMulAdd(exposed, bent * above / hn::MulAdd(bent, brightest, brightest), exposed);
    }
    const Vector toned =
        rolled_off(kernels::shoulder_level, tone.shoulder, exposed) * load(gains.after_tone[i]);
    store(hn::Min(hn::Max(hn::MulAdd(toned, all(parameters.from_levels), all(0.5F)), all(0)),
                  all(parameters.white + 0.5F)),
          colours[i]);
  }
}

template <class T>
void pack(const Colours& levels, const Run<float>& masks, int count, std::uint32_t* target) {
  const hn::Rebind<std::uint8_t, Floats> bytes;
  constexpr std::uint32_t colour_bits = 0xFFFFFF;
  std::array<Run<std::uint32_t>, 2> words;
  const auto put = [&](auto values, int word, int i) HWY_ATTR {
    hn::StoreU(hn::DemoteTo(bytes, values), bytes, reinterpret_cast<std::uint8_t*>(words[word].data()) + i);
  };
  for (int i = 0; i < 4 * run; i += lanes) {
    const auto whole = hn::ConvertTo(ints, load(levels[i]));
    put(hn::ShiftRight<8 * (sizeof(T) - 1)>(whole), 0, i);
    if (sizeof(T) == 2) put(whole & hn::Set(ints, 255), 1, i);
  }
  for (int i = 0; i < count; ++i) {
    target[i * sizeof(T)] =
        (words[0][i] & colour_bits) | static_cast<std::uint32_t>(static_cast<int>(masks[i])) << 24;
    if (sizeof(T) == 2) target[2 * i + 1] = words[1][i] & colour_bits;
  }
}

void pack_linear(const kernels::WarpParameters& parameters, const Gains& gains, const Colours& colours,
                 const Run<float>& masks, int count, std::uint32_t* target) {
  for (int i = 0; i < count; ++i) {
    const auto channel = [&](int c) {
      return kernels::linear_channel(parameters, gains.before_tone[4 * i + c] * gains.after_tone[4 * i + c],
                                     colours[4 * i + c]);
    };
    target[2 * i] = channel(2) | static_cast<std::uint32_t>(masks[i]) << 24;
    target[2 * i + 1] = channel(0) | channel(1) << 16;
  }
}

/// The weight of each pixel in a row. Only the cells that a seam divides change within a row of cells.
class SeamWeights {
 public:
  SeamWeights(const HostWarp& warp, const Columns& columns)
      : warp_(warp), columns_(columns), weights_(columns.cell.size(), 1) {}

  void begin_row(int y) {
    has_weights_ = warp_.within.holds(warp_.within.x, y);
    if (!has_weights_) return;
    const int row = static_cast<int>(warp_.rows[y].w);
    const auto find_weight = [&](int x) {
      const int label =
          kernels::fine_label(warp_.labels, warp_.grid_width, static_cast<int>(columns_.cell[x]), row);
      weights_[x] = label == warp_.label ? 255 : 1;
    };
    if (std::exchange(cell_row_, row / kernels::most_parts) != row / kernels::most_parts) {
      divided_.clear();
      const int* cells = warp_.labels + cell_row_ * warp_.grid_width;
      for (int x = warp_.within.x; x < warp_.within.x + warp_.within.width; ++x) {
        find_weight(x);
        if (cells[static_cast<int>(columns_.cell[x]) / kernels::most_parts] < -1) divided_.push_back(x);
      }
    }
    for (const int x : divided_) find_weight(x);
  }

  /// Computes the mask bytes of a run of pixels.
  void find_masks(const Places& places, int first, Run<float>& masks) const {
    for (int i = 0; i < run; i += lanes)
      store((has_weights_ ? load(weights_[first + i]) : all(1)) * load(places.inside[i]), masks[i]);
    for (int i = 0; i < run && warp_.parameters.mask_pitch > 0; ++i) {
      if (warp_.mask.row(static_cast<int>(places.y[i] + 0.5F))[static_cast<int>(places.x[i] + 0.5F)] < 128)
        masks[i] = 0;
    }
  }

 private:
  const HostWarp& warp_;
  const Columns& columns_;
  std::vector<float> weights_;
  std::vector<int> divided_;  // the columns that lie in such cells
  int cell_row_ = -1;
  bool has_weights_ = false;
};

template <class T>
void warp_typed_rows(const HostWarp& warp, int begin, int end) {
  const Columns columns(warp.columns);
  const int width = static_cast<int>(warp.columns.size());
  SeamWeights weights(warp, columns);
  Places places;
  Colours colours{};
  Gains gains;
  Run<float> masks;
  for (int y = begin; y < end; ++y) {
    weights.begin_row(y);
    for (int first = 0; first < width; first += run) {
      const int count = std::min(run, width - first);
      const bool has_weights = warp.within.holds(warp.within.x, y);
      const int left = has_weights ? std::clamp(warp.within.x - first, 0, count) : 0;
      const int right = has_weights ? std::clamp(warp.within.x + warp.within.width - first, 0, count) : 0;
      find_places(warp, columns, y, first, places);
      prefetch_below<T>(warp.photo, places);
      sample_nearest<T>(warp.photo, places, 0, left, colours);
      if (left < right) sample_bicubic<T>(warp.photo, places, left, right, colours);
      sample_nearest<T>(warp.photo, places, right, count, colours);
      weights.find_masks(places, first, masks);
      find_gains(warp, places, gains);
      std::uint32_t* target =
          warp.target + (static_cast<std::size_t>(y) * width + first) * element_bytes(warp.layer_type);
      if (warp.layer_type == ElementType::f16) {
        pack_linear(warp.parameters, gains, colours, masks, count, target);
      } else {
        tone_pixels(warp.parameters, gains, colours);
        (warp.layer_type == ElementType::u16 ? pack<std::uint16_t> : pack<std::uint8_t>)(colours, masks,
                                                                                         count, target);
      }
    }
  }
}

void warp_rows(const HostWarp& warp, int begin, int end) {
  (warp.photo.shape().type == ElementType::u16 ? warp_typed_rows<std::uint16_t>
                                               : warp_typed_rows<std::uint8_t>)(warp, begin, end);
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(warp_rows);

void warp_layer_cpu(const HostWarp& warp) {
  parallel_strips(static_cast<int>(warp.rows.size()), 32,
                  [&](int begin, int end) { HWY_DYNAMIC_DISPATCH(warp_rows)(warp, begin, end); });
}

}  // namespace pixmoor
#endif
