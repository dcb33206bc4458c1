// Composes a video panorama in YCbCr 4:2:0, by multi-band blending (Burt and Adelson, "A Multiresolution
// Spline with Application to Image Mosaics", 1983) at the resolution of chroma:
//   1. warp_rig warps each camera into blocks of 2 x 2 pixels, and corrects exposure and vignetting.
//   2. The Blender blends the blocks' mean colours.
//   3. finish_rig restores the finest band from the one camera that leads at each block:
//        luma = blended mean + (that camera's luma - that camera's mean)
#include "video/compose/compositor.h"

#include <tuple>
#include <utility>

#include "base/fail.h"
#include "colour/colour_codes.h"
#include "stitch/composition.h"
#include "video/calibration/rig.h"
#include "video/compose/compositor.launch.h"

namespace pixmoor {
namespace {

constexpr int most_bands = 5;
// A jump in one camera's exposure is evened out over about a dozen frames.
constexpr float exposure_rate = 0.08F;

VideoFormat format_for(const Canvas& canvas, PixelFormat pixels, const ColourEncoding& encoding) {
  using enum PixelFormat;
  if (pixels != nv12 && pixels != i420 && pixels != p010 && pixels != i420_10)
    fail<InputError>("the panoramas' pixel format must be nv12, i420, p010 or i420_10");
  VideoFormat format{.width = canvas.width,
                     .height = canvas.height,
                     .pixels = pixels,
                     .siting = ChromaSiting::centre,
                     .encoding = encoding};
  format.matrix = is_hdr(encoding.transfer) ? ColourMatrix::bt2020 : format.chosen_matrix();
  require_format(format, "the panorama");
  return format;
}

/// Whether the kernel's sample_plain_block can read such a frame.
bool is_plain(const kernels::FrameView& view) {
  const auto& [first, second, third] = view.components;
  const auto layout = [](const kernels::Component& part) {
    return std::tie(part.stride, part.pitch, part.width, part.height, part.scale_x, part.scale_y,
                    part.shift_x, part.shift_y);
  };
  return first.is_wide == 0 && std::min(second.width, second.height) >= 2 &&
         layout(second) == layout(third) && (view.is_rgb == 0 || layout(first) == layout(second));
}

}  // namespace

Compositor::Compositor(Stream& stream, const Rig& rig, const PreparedFrames& prepared,
                       std::span<const Image> masks, const VideoOptions& options)
    : inputs_(inputs_of(rig)),
      view_(plan_video_canvas(rig, masks, options)),
      maps_(warp_maps_of(rig, view_.canvas)),
      format_(format_for(view_.canvas, options.pixels, prepared.encoding())),
      words_(bit_depth(options.pixels) > 8 ? 2 : 1),
      may_move_(options.track),
      seam_mode_(options.seams),
      exposures_(stream, maps_.size()),
      blended_(stream,
               {divide_up(format_.width, 2), divide_up(format_.height, 2), 4, format_.plane(0).type}) {
  const FrameSet& frames = prepared.frames();
  // Levels count as those of 8 bits do, whatever the output's depth.
  const Affine without_offsets{rgb_to_samples({.matrix = format_.matrix}).matrix, {}};
  std::vector<kernels::FrameView> views;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    views.push_back(frames.view(inputs_[i], without_offsets));
    pictures_.push_back(
        {frames.formats()[inputs_[i]], rig.looks.empty() ? RigCameraLook() : rig.looks[i], masks[i]});
    // Cameras that state no curve get the others', or their exposures would seem to differ.
    pictures_.back().format.encoding = format_.encoding;
  }
  has_plain_frames_ = std::ranges::all_of(views, is_plain);
  frames_ = {Buffer<std::uint8_t>(frames.bytes()), Buffer<kernels::FrameView>(stream, views)};
  target_view_ = Buffer<kernels::FrameView>(stream, std::array{packed_view(format_, 0, {})});
  plan(stream);
}

void Compositor::plan(Stream& stream) {
  const int bands = std::clamp(choose_bands(maps_, view_.canvas) - 1, 1, most_bands - 1);
  const int slack = may_move_ ? format_.height / 32 + 4 : 0;
  // The CPU blends only the strips where cameras overlap. A GPU blends the whole canvas at once, which takes
  // fewer launches and is faster there.
  const RigMap map(stream, maps_, pictures_, view_, blend_margin(bands), slack, is_cpu(stream));
  plan_.emplace(Plan{map,
                     {stream, words_ * map.block_count()},
                     {stream, words_ * map.block_count()},
                     {},
                     {},
                     ExposureCompensator(stream, maps_),
                     Graph<>([this](Stream& on, Arrays arrays) { enqueue(on, arrays[0]); })});
  for (const RigMap::Strip& strip : map.strips) {
    const Rect part = strip.area.intersection({0, 0, blended_.width(), blended_.height()});
    if (part.empty()) continue;
    if (!strip.is_blended) {
      plan_->plain_strips.push_back(part);
      continue;
    }
    std::vector<Rect> areas;
    for (const kernels::RigLayer& layer : std::span(map.layers).subspan(strip.first_layer, strip.layer_count))
      areas.push_back({layer.area.x - part.x, layer.area.y, layer.area.width, layer.area.height});
    const std::size_t start = areas.empty() ? 0 : map.layers[strip.first_layer].area.offset;
    const LayerStack stack(plan_->means.slice(words_ * start, words_ * (map.block_count() - start)), areas,
                           strip.area.moved(-part.x, 0), blended_.shape().type);
    const DeviceArray target = blended_.region(part.x, 0, part.width, part.height);
    plan_->blends.emplace_back(Blender(stream, stack, bands, target.shape()), target);
  }
  moving_seams_.reset();
  if (SeamStrips strips = seam_mode_ == SeamMode::moving ? plan_strips(maps_) : SeamStrips();
      !strips.strips.empty())
    moving_seams_.emplace(stream, std::move(strips));
  are_seams_new_ = true;
  mapped_.clear();
}

void Compositor::move_cameras(Stream& stream, std::span<const Camera> cameras) {
  for (std::size_t i = 0; i < cameras.size(); ++i) maps_[i].camera = view_.canvas.local(cameras[i]);
  if (!plan_->map.covers(maps_)) plan(stream);
  mapped_.clear();
}

void Compositor::turn_view(const Matrix3& turn) {
  turn_ = view_.canvas.orientation.transposed() * turn * view_.canvas.orientation;
  mapped_.clear();
}

void Compositor::run(Stream& stream, const std::vector<bool>& shown, const DeviceArray& target) {
  std::vector<bool> cameras;
  for (const int input : inputs_) cameras.push_back(shown[input]);
  if (cameras != mapped_) {
    plan_->map.set_cameras(stream, maps_, mapped_ = cameras, turn_);
    if (!moving_seams_) plan_->map.make_nodes(stream);
  }
  if (std::exchange(is_first_, false)) {
    exposures_.clear(stream);
    // The probes' weights depend on the exposures, so the two are found in turn.
    for (int round = 0; round < 3; ++round)
      plan_->compensator.update(stream, frames_, plan_->map, exposures_, 0.5F, 100);
    are_seams_new_ = true;
  }
  if (std::exchange(are_seams_new_, false) && moving_seams_)
    moving_seams_->restart(stream, frames_, plan_->map, exposures_);
  plan_->graph.run(stream, {target});
}

void Compositor::enqueue(Stream& stream, const DeviceArray& target) const {
  const auto& [map, means, lumas, blends, plain_strips, compensator, graph] = *plan_;
  if (moving_seams_) moving_seams_->update(stream, frames_, map, exposures_);
  if (is_cpu(stream)) {
    const HostRig rig{frames_.bytes.on_cpu(stream).data(),
                      frames_.views.on_cpu(stream),
                      map.device_cameras.on_cpu(stream),
                      map.layers,
                      map.seams.on_cpu(stream).data(),
                      map.nodes.on_cpu(stream).data(),
                      exposures_.on_cpu(stream).data(),
                      means.on_cpu(stream).data(),
                      lumas.on_cpu(stream).data(),
                      plain_strips,
                      words_};
    warp_rig_cpu(rig);
    for (const auto& [blender, part] : blends) blender.run(stream, part);
    finish_rig_cpu(rig, on_cpu(stream, blended_), target_view_.on_cpu(stream)[0],
                   on_cpu(stream, target).row(0));
  } else {
    const int count = static_cast<int>(map.layers.size());
    Rect largest;
    for (const kernels::RigLayer& layer : map.layers)
      largest = {0, 0, std::max(largest.width, layer.area.width),
                 std::max(largest.height, layer.area.height)};
    launch_over(stream, largest.width, largest.height, count,
                kernels::WarpRig{.words = words_,
                                 .is_plain = has_plain_frames_ && !map.minifies() ? 1 : 0,
                                 .frames = frames_.bytes,
                                 .views = frames_.views,
                                 .cameras = map.device_cameras,
                                 .layers = map.device_layers,
                                 .fields = map.seams,
                                 .nodes = map.nodes,
                                 .exposures = exposures_,
                                 .means = means,
                                 .lumas = lumas});
    for (const auto& [blender, part] : blends) blender.run(stream, part);
    launch_over(stream, blended_.width(), blended_.height(),
                kernels::FinishRig{.words = words_,
                                   .layers = map.device_layers,
                                   .means = means,
                                   .lumas = lumas,
                                   .blended = Buffer<std::uint32_t>(blended_),
                                   .views = target_view_,
                                   .target = target,
                                   .count = count});
  }
  // These exposures are for the next frame, so their update can run concurrently with the blend.
  compensator.update(stream, frames_, map, exposures_, exposure_rate, 1);
}

}  // namespace pixmoor
