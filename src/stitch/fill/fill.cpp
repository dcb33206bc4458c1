#include "stitch/fill/fill.h"

#include "base/fail.h"
#include "base/parallel.h"
#include "runtime/shape.h"
#include "stitch/blend/blend.h"
#include "stitch/fill/fill.launch.h"
#include "stitch/fill/inpainting.h"
#include "stitch/parallax/pair_surface.h"

namespace pixmoor {

Canvas Fill::small_canvas(const Canvas& canvas, const Rect& window, std::span<const WarpMap> maps) {
  constexpr double cells_in_a_photo = 256;  // along its shorter side
  constexpr double most_cells = 2e6;
  double photo_side = 0;
  for (const auto& [camera, displacement] : maps)
    photo_side +=
        std::min(camera.width, camera.height) / camera.pixels_per_unit() / static_cast<double>(maps.size());
  // A fisheye's photo is too wide to be the measure of detail.
  const double cell = std::max({1.0, std::min(photo_side, 1.2) / canvas.step.x / cells_in_a_photo,
                                std::sqrt(static_cast<double>(window.area()) / most_cells)});
  Canvas part = part_of(canvas, window);
  part.wraps = canvas.wraps && window.width == canvas.width;
  return part.resampled(static_cast<int>(std::ceil(window.width / cell)),
                        static_cast<int>(std::ceil(window.height / cell)));
}

Fill::Fill(Stream& stream, const DeviceArray& small, const Canvas& canvas, const Rect& window, double white)
    : window_(window),
      form_{0,
            0,
            0,
            0,
            layer_format(small.shape().type),
            static_cast<float>(white),
            static_cast<float>(1.0 * window.width / canvas.width),
            static_cast<float>(1.0 * window.height / canvas.height)} {
  const Image picture = to_host(stream, small);
  std::vector<kernels::float4> colours(canvas.whole().area());
  parallel_for(canvas.height, [&](int y) {
    for (int x = 0; x < canvas.width; ++x)
      colours[y * canvas.width + x] =
          kernels::fill_levels(form_, kernels::stored_pixel(picture.row<std::uint32_t>(y), form_.format, x));
  });
  const Holes holes = find_holes(std::move(colours), canvas);
  if (holes.share == 1) fail<NoAnswerError>("`fill`: the view shows too little of the photos to continue");
  level_ = holes.level;
  share_ = holes.share;
  cells_ = inpaint(stream, holes);
}

Rect Fill::source_of(const Rect& tile) const {
  const float reach = kernels::longest_offset * std::max(form_.cell_width, form_.cell_height);
  return tile.grown(static_cast<int>(reach) + 1).intersection(window_);
}

void Fill::apply(Stream& stream, const DeviceArray& source, const Rect& tile,
                 const DeviceArray& target) const {
  const Rect area = source_of(tile);
  kernels::FillSource form = form_;
  form.x = area.x - window_.x;
  form.y = area.y - window_.y;
  form.width = area.width;
  form.height = area.height;
  const int left = tile.x - area.x;
  const int top = tile.y - area.y;
  const int channels = target.channels();
  const bool is_wide = form.format != kernels::layer_u8;
  const Buffer<std::uint32_t> pixels(source);
  if (!is_cpu(stream)) {
    launch_over(
        stream, tile.width, tile.height,
        kernels::FillTile{is_wide ? ElementType::u16 : ElementType::u8, pixels, cells_, target, form, level_,
                          left, top, tile.width, tile.height, channels, element_pitch(target)});
    return;
  }
  const Image result = on_cpu(stream, target);
  parallel_for(
      tile.height, [&, words = pixels.on_cpu(stream).data(), cells = cells_.on_cpu(stream).data()](int y) {
        for (int x = 0; x < tile.width; ++x) {
          const kernels::float4 pixel = kernels::filled_pixel(words, form, cells, level_, left + x, top + y);
          const std::array values{pixel.x, pixel.y, pixel.z, pixel.w};
          if (is_wide) {
            std::copy_n(values.begin(), channels, result.row<std::uint16_t>(y) + x * channels);
          } else {
            std::copy_n(values.begin(), channels, result.row(y) + x * channels);
          }
        }
      });
}

}  // namespace pixmoor
