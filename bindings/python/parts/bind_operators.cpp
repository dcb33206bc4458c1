// Python bindings for type and colour conversion, arithmetic, image statistics and geometric transforms.
#include "base/fail.h"
#include "call.h"
#include "parts.h"
#include "records.h"
#include "sampling.h"

namespace pixmoor::python {
namespace {

void bind_arithmetic(nb::module_& module) {
  def_operator(
      module, "convert",
      [](Stream& on, Elements& source, ElementType type, double scale, double offset, ElementsOut& out) {
        return convert(on, source.on(on), type, scale, offset, out.on(on));
      },
      "source"_a, "dtype"_a, nb::kw_only(), "scale"_a = 1.0, "offset"_a = 0.0, "out"_a = nb::none(),
      "source * scale + offset, as that type. Integers are rounded and saturated.");
  def_operator(
      module, "convert_colours",
      [](Stream& on, In& source, Colours from, Colours to, Out& out) {
        return convert_colours(on, source.on(on), from, to, out.on(on));
      },
      "source"_a, "given"_a, "wanted"_a, nb::kw_only(), "out"_a = nb::none(),
      "Of uint8, uint16, or float32 from 0 to 1. Hue runs to 180 in uint8, and else to 360.");
  def_operator(
      module, "combine",
      [](Stream& on, Elements& a, Operation operation, Elements& b, std::array<double, 2> weights,
         double offset, ElementsOut& out) {
        b.require_axes(a.axes());
        return combine(on, a.on(on), operation, b.on(on), {weights[0], weights[1], offset}, out.on(on));
      },
      "a"_a, "operation"_a, "b"_a, nb::kw_only(), "weights"_a = std::pair(1.0, 1.0), "offset"_a = 0.0,
      "out"_a = nb::none(),
      "operation(a * weights[0], b * weights[1]) + offset, of two arrays of one shape.");
  def_operator(
      module, "look_up",
      [](Stream& on, In& source, Parameter<Form::row>& table, Out& out) {
        return look_up(on, source.on(on), table.on(on), out.on(on));
      },
      "source"_a, "table"_a, nb::kw_only(), "out"_a = nb::none(),
      "The table has 256 entries for uint8 or 65,536 for uint16, each of one channel or of the source's.");
  def_operator(
      module, "threshold",
      [](Stream& on, Elements& source, const std::variant<const Array*, double>& level, double high,
         Threshold kind, ElementsOut& out) {
        if (const double* number = std::get_if<double>(&level))
          return threshold(on, source.on(on), *number, high, kind, out.on(on));
        return threshold(on, source.on(on), std::get<const Array*>(level)->pixels, high, kind, out.on(on));
      },
      "source"_a, "level"_a, "high"_a = 255.0, nb::kw_only(), "kind"_a = Threshold::binary,
      "out"_a = nb::none(),
      "As OpenCV's: `high` where the source is above the level, and else 0, unless `kind` says otherwise. "
      "The level may be one float32 on the device, such as Otsu's.");
}

void bind_measures(nb::module_& module) {
  using RowOut = Parameter<Form::row, true>;
  const auto row = [](Stream& on, const DeviceArray& array) {
    return Array(array, on.device(), Axes::of_row(array.shape()));
  };
  def_operator(
      module, "histogram",
      [row](Stream& on, In& source, int bins, double low, double high, RowOut& out) {
        return row(on, histogram(on, source.on(on), bins, low, high, out.on(on)));
      },
      "source"_a, "bins"_a = 256, "low"_a = 0.0, "high"_a = 256.0, nb::kw_only(), "out"_a = nb::none(),
      "The int32 counts of equal bins from `low` to just below `high`, for each channel.");
  def_operator(
      module, "otsu",
      [row](Stream& on, In& source, RowOut& out) { return row(on, otsu(on, source.on(on), out.on(on))); },
      "source"_a, nb::kw_only(), "out"_a = nb::none(),
      "Otsu's level of one channel of uint8 or uint16, as one float32 on the device.");
  def_operator(
      module, "summarise",
      [row](Stream& on, In& source, RowOut& out) {
        return row(on, summarise(on, source.on(on), out.on(on)));
      },
      "source"_a, nb::kw_only(), "out"_a = nb::none(),
      "The minimum, maximum, mean and standard deviation of the finite values, for each channel.");
  const auto def_likeness = [&](const char* name, decltype(&psnr) measure, const char* doc) {
    def_operator(
        module, name,
        [measure](Stream& on, In& a, In& b, double data_range) {
          return measure(on, a.on(on), b.on(on), data_range);
        },
        "a"_a, "b"_a, nb::kw_only(), "data_range"_a = 0, doc);
  };
  def_likeness("psnr", psnr,
               "The peak signal-to-noise ratio of two pictures of one shape, in decibels. `data_range` is "
               "the value of white, and 0 means the range that they use. Waits.");
  def_likeness("ssim", ssim, "Their structural similarity, as scikit-image's default. Waits.");
  def_likeness(
      "similarity", similarity,
      "From 0 for unrelated pictures to 1, by features; it bears cropping, turning and scaling. Waits.");
}

/// Runs `operate(pixels, count, target)`, whose pictures are of that size, and gives its result the source's
/// kind of axes.
template <class Operate>
Array on_pictures(Stream& on, Pictures& source, Size size, PicturesOut& out, const Operate& operate) {
  const int channels = source.on(on).channels();
  const Axes axes = source.is_batch() ? Axes::of({source.picture_count(), size.height, size.width, channels})
                    : source.axes().count == 3 ? Axes::of({size.height, size.width, channels})
                                               : Axes::of({size.height, size.width});
  if (source.is_batch()) out.require_axes(axes);
  return {operate(source.on(on), source.picture_count(), out.on(on)), on.device(), axes};
}

template <std::size_t Rows, auto Warp>
Array warp(Stream& on, Pictures& source, const std::variant<Matrix<Rows>, std::vector<Matrix<Rows>>>& given,
           Size size, Interpolation interpolation, Border border, const Fill& fill, PicturesOut& out) {
  const std::span all =
      given.index() == 0 ? std::span(&std::get<0>(given), 1) : std::span(std::get<1>(given));
  const std::vector<std::array<double, 3 * Rows>> matrices(all.begin(), all.end());
  return on_pictures(
      on, source, size, out, [&](const DeviceArray& pixels, int count, const DeviceArray& target) {
        return Warp(on, pixels, count, matrices, size, sampling_of(interpolation, border, fill), target);
      });
}

void bind_warps(nb::module_& module) {
  def_operator(
      module, "resize",
      [](Stream& on, Pictures& source, Size size, Interpolation interpolation, PicturesOut& out) {
        return on_pictures(on, source, size, out,
                           [&](const DeviceArray& pixels, int count, const DeviceArray& target) {
                             return resize_batch(on, pixels, count, size, interpolation, target);
                           });
      },
      "source"_a, "size"_a, nb::kw_only(), "interpolation"_a = Interpolation::linear, "out"_a = nb::none(),
      "To (width, height). The source may be a batch of (N, H, W, C).");
  def_sampler(
      module, "remap",
      [](Stream& on, Pictures& source, Pictures& map, Interpolation interpolation, Border border,
         const Fill& fill, PicturesOut& out) {
        const DeviceArray& maps = map.on(on);
        const Size size{maps.width(), map.is_batch() ? map.axes().sizes[1] : maps.height()};
        return on_pictures(on, source, size, out,
                           [&](const DeviceArray& pixels, int count, const DeviceArray& target) {
                             return remap_batch(on, pixels, count, maps, map.picture_count(),
                                                sampling_of(interpolation, border, fill), target);
                           });
      },
      "The map has two float32 for each pixel of the result: its x and y in the source. A batch of (N, H, W, "
      "C) "
      "takes one map, or N.",
      "source"_a, "map"_a);
  def_sampler(
      module, "warp_affine", warp<2, warp_affine_batch>,
      "The 2x3 matrix goes from the source to a result of (width, height). A batch of (N, H, W, C) takes one "
      "matrix, or N.",
      "source"_a, "matrix"_a, "size"_a);
  def_sampler(module, "warp_perspective", warp<3, warp_perspective_batch>,
              "As warp_affine, with matrices of 3x3.", "source"_a, "matrix"_a, "size"_a);
}

void bind_geometry(nb::module_& module) {
  def_record<Intrinsics>(module, "Intrinsics",
                         "A camera's focal lengths, centre and distortion, as in OpenCV.",
                         field("fx", &Intrinsics::fx), field("fy", &Intrinsics::fy),
                         field("cx", &Intrinsics::cx), field("cy", &Intrinsics::cy),
                         field<Distortion>("distortion", &Intrinsics::distortion,
                                           "k1, k2, p1, p2, and perhaps k3, k4, k5, k6."));
  def_operator(
      module, "undistortion_map",
      [](Stream& on, const Intrinsics& camera, Size size, Out& out) {
        return undistortion_map(on, camera, size, out.on(on));
      },
      "camera"_a, "size"_a, nb::kw_only(), "out"_a = nb::none(), "The map with which remap undistorts.");
  def_sampler(
      module, "undistort",
      [](Stream& on, In& source, const Intrinsics& camera, Interpolation interpolation, Border border,
         const Fill& fill, Out& out) {
        return undistort(on, source.on(on), camera, sampling_of(interpolation, border, fill), out.on(on));
      },
      "Undoes a lens's distortion, and keeps its focal lengths and centre.", "source"_a, "camera"_a);
}

}  // namespace

void bind_operators(nb::module_& module) {
  bind_arithmetic(module);
  bind_measures(module);
  bind_warps(module);
  bind_geometry(module);
}

}  // namespace pixmoor::python
