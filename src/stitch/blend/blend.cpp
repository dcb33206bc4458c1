#include "stitch/blend/blend.h"

#include "base/fail.h"
#include "imgproc/arguments.h"
#include "runtime/shape.h"
#include "stitch/blend/blend.launch.h"

namespace pixmoor {
namespace {

using kernels::float4;
using kernels::LayerLevel;
using kernels::Patch;

Patch halved(const Patch& patch, int offset) {
  const int x = patch.x / 2;
  const int y = patch.y / 2;
  return {x, y, divide_up(patch.x + patch.width, 2) - x, divide_up(patch.y + patch.height, 2) - y, offset};
}

template <class Kernel>
void reduce(Stream& stream, const BlendLevel& coarse, const Kernel& kernel, int rows_each = 1) {
  int width = 0;
  int height = 0;
  for (const LayerLevel& layer : coarse.layers) {
    width = std::max(width, layer.fine.width);
    height = std::max(height, layer.fine.height);
  }
  launch_over(stream, width, divide_up(height, rows_each), static_cast<int>(coarse.layers.size()), kernel);
}

}  // namespace

LayerStack::LayerStack(Stream& stream, std::vector<Rect> layers, const Rect& area, ElementType type)
    : LayerStack(Buffer<std::uint32_t>(), std::move(layers), area, type) {
  pixels_ = Buffer<std::uint32_t>(stream, offsets_.back());
}

LayerStack::LayerStack(Buffer<std::uint32_t> pixels, std::vector<Rect> layers, const Rect& area,
                       ElementType type)
    : layers_(std::move(layers)), area_(area), type_(type), offsets_{0}, pixels_(std::move(pixels)) {
  for (const Rect& layer : layers_) {
    if (layer.empty() || !area.holds(layer)) {
      fail<InputError>("a layer is empty, or leaves the area to blend");
    }
    offsets_.push_back(
        checked_count(offsets_.back() + layer.area() * words_per_pixel(), "the stack of warped photos"));
  }
}

std::vector<BlendLevel> plan_levels(Stream& stream, std::span<const Rect> layers, const Rect& area, int bands,
                                    const Shape& target) {
  std::vector<BlendLevel> levels(bands + 1);
  int offset = 0;
  for (const Rect& layer : layers) {
    const Rect own = layer.moved(-area.x, -area.y);
    levels[0].layers.push_back({{own.x, own.y, own.width, own.height, offset}, {}});
    offset += own.width * own.height;
  }
  levels[0].area = {-area.x, -area.y, target.width, target.height, 0};

  Patch whole{0, 0, area.width, area.height, 0};
  for (int i = 1; i <= bands; ++i) {
    offset = 0;
    for (LayerLevel& finer : levels[i - 1].layers) {
      finer.coarse = halved(finer.fine, offset);
      offset += finer.coarse.width * finer.coarse.height;
      levels[i].layers.push_back({finer.coarse, {}});
    }
    levels[i].area = whole = halved(whole, 0);
    levels[i].pixels = Buffer<float4>(stream, offset);
    levels[i].blended = Buffer<float4>(stream, static_cast<std::size_t>(whole.width) * whole.height);
  }
  return levels;
}

Blender::Blender(Stream& stream, LayerStack stack, int bands, const Shape& target)
    : stack_(std::move(stack)),
      shape_{target.width, target.height, target.channels == 4 ? 4 : 3, stack_.type()} {
  if (bands < 1 || bands > 12) fail<InputError>("cannot blend {} bands; expected 1 to 12", bands);
  if (target.empty()) return;
  if (!stack_.area().holds(Rect{0, 0, target.width, target.height})) {
    fail<InputError>("the blend's target leaves the area to blend");
  }
  levels_ = plan_levels(stream, stack_.layers(), stack_.area(), bands, target);
  if (is_cpu(stream)) return;
  std::vector<LayerLevel> all_layers;
  for (const BlendLevel& level : levels_)
    all_layers.insert(all_layers.end(), level.layers.begin(), level.layers.end());
  table_ = Buffer<LayerLevel>(stream, all_layers);
}

void Blender::run(Stream& stream, const DeviceArray& target) const {
  require_target(target, shape_, "the blend's target");
  if (shape_.empty()) return;
  if (is_cpu(stream)) {
    blend_cpu(stream, stack_, levels_, on_cpu(stream, target));
  } else {
    run_on_gpu(stream, target);
  }
}

void Blender::run_on_gpu(Stream& stream, const DeviceArray& target) const {
  const int bands = static_cast<int>(levels_.size()) - 1;
  const int count = static_cast<int>(stack_.layers().size());
  const auto layers_at = [&](std::size_t level) { return table_.slice(level * count, count); };

  if (stack_.type() == ElementType::f16) {
    reduce(
        stream, levels_[1],
        kernels::ReduceLinear{.fine = stack_.pixels(), .layers = layers_at(0), .coarse = levels_[1].pixels});
  } else {
    reduce(stream, levels_[1],
           kernels::ReduceFinest{.words = stack_.words_per_pixel(),
                                 .fine = stack_.pixels(),
                                 .layers = layers_at(0),
                                 .coarse = levels_[1].pixels},
           4);
  }
  for (int i = 1; i < bands; ++i) {
    reduce(stream, levels_[i + 1],
           kernels::ReduceLevel{
               .fine = levels_[i].pixels, .layers = layers_at(i), .coarse = levels_[i + 1].pixels},
           2);
  }

  const BlendLevel nothing;
  for (int i = bands; i >= 1; --i) {
    const Patch& area = levels_[i].area;
    const BlendLevel& coarse = i < bands ? levels_[i + 1] : nothing;
    launch_over(stream, divide_up(area.width, 2), divide_up(area.height, 2),
                kernels::CollapseLevel{.fine = levels_[i].pixels,
                                       .coarse = coarse.pixels,
                                       .layers = layers_at(i),
                                       .coarse_blend = coarse.blended,
                                       .blend = levels_[i].blended,
                                       .count = count,
                                       .area = area,
                                       .coarse_area = coarse.area});
  }
  const Patch blocks = halved(levels_[0].area, 0);
  launch_over(stream, blocks.width, blocks.height,
              kernels::CollapseFinest{.pixel = stored_as(stack_.type()),
                                      .fine = stack_.pixels(),
                                      .coarse = levels_[1].pixels,
                                      .layers = layers_at(0),
                                      .coarse_blend = levels_[1].blended,
                                      .target = target,
                                      .count = count,
                                      .area = levels_[0].area,
                                      .coarse_area = levels_[1].area,
                                      .target_pitch = element_pitch(target),
                                      .channels = target.channels(),
                                      .given_format = layer_format(stack_.type())});
}

}  // namespace pixmoor
