#include "stitch/light_plan.h"

#include <utility>

#include "base/median.h"
#include "base/parallel.h"
#include "colour/encoding.h"
#include "io/image/pixel_forms.h"
#include "stitch/photometry/exposure_choice.h"
#include "stitch/photometry/seam_gains.h"
#include "stitch/photometry/tone.h"

namespace pixmoor {
namespace {

// Such tiles are measurements. A camera states its exposure, and its colour pictures have 8 bits.
bool are_counts(const Composition& plan, const PhotoStore& store) {
  const bool is_shifted_only = are_shifted_only(cameras_of(plan.maps));
  return plan.layout.model == Model::flat && std::ranges::all_of(plan.originals, [&](int index) {
           const ImageInfo& photo = store.info(index);
           const bool is_grey = photo.shape.channels == 1;
           const bool is_deep = photo.shape.type == ElementType::u16;
           return photo.metadata.exposure == 0 && !photo.is_raw &&
                  (!photo.stack.planes.empty() || (is_grey && is_deep) ||
                   (is_shifted_only && (is_grey || is_deep)));
         });
}

bool keeps_values(const Composition& plan, const PhotoStore& store) {
  const ExposureMode mode = plan.layout.exposure_mode;
  return mode == ExposureMode::off || (mode == ExposureMode::automatic && are_counts(plan, store));
}

// The gains take the place of the blend's coarsest bands, which would spread a thing that only one photo
// shows. Tiles keep those bands, and so do stacks, whose planes would each need gains of their own.
bool takes_seam_gains(const Composition& plan, const PhotoStore& store, const StitchOptions& options) {
  return options.rendering.bands == 0 && !keeps_values(plan, store) &&
         !are_shifted_only(cameras_of(plan.maps)) &&
         std::ranges::all_of(plan.photos, [&](int photo) { return store.info(photo).stack.planes.empty(); });
}

/// The most bands whose blend stays inside most of the overlaps.
int bands_within_overlaps(const Composition& plan, std::span<const SeamPoint> points, const Canvas& canvas) {
  std::vector<double> margins{0};
  for (const SeamPoint& point : points) {
    double& margin = margins.emplace_back(std::numeric_limits<double>::infinity());
    for (int side = 0; side < 2; ++side) {
      const Camera& camera = plan.maps[point.view(side)].camera;
      const auto [x, y] = point.pixels[side];
      margin = std::min(margin, std::min({x, y, camera.width - x, camera.height - y}) /
                                    camera.pixels_per_unit() / canvas.step.x);
    }
  }
  return std::clamp(static_cast<int>(std::log2(std::max(1.0, median_of(margins) / 3))), 1,
                    choose_bands(plan.maps, canvas));
}

/// The views' exposures, as factors on the light of their values.
std::vector<Exposure> scaled(std::vector<Exposure> exposures, std::span<const ImageInfo* const> photos,
                             double factor) {
  for (std::size_t view = 0; view < exposures.size(); ++view) {
    for (double& gain : exposures[view].gain) gain *= photos[view]->coding.scale * factor;
  }
  return exposures;
}

}  // namespace

void plan_photometry(Composition& plan, const PhotoStore& store, const LowResWarps& low_res,
                     std::uint32_t checksum, const StitchOptions& options) {
  std::optional<Photometry>& photometry = plan.layout.photometry;
  if (photometry && options.exposure != ExposureMode::off) return;
  Photometry of_views{std::vector<Exposure>(plan.photos.size()), plan.response.curve};
  if (!keeps_values(plan, store)) {
    of_views = estimate_photometry(low_res, infos_of(plan, store), cameras_of(plan.maps), plan.response,
                                   options.photometry);
    if (!plan.display) choose_exposure(low_res, of_views);
  }
  photometry = {std::vector<Exposure>(plan.layout.photos.size()), of_views.response, checksum};
  for (std::size_t view = 0; view < plan.photos.size(); ++view) {
    photometry->exposures[plan.positions[view]] = of_views.exposures[view];
    for (const auto& [position, gain] : plan.stacks[view]) {
      Exposure& exposure = photometry->exposures[position] = of_views.exposures[view];
      for (int c = 0; c < 3; ++c) exposure.gain[c] *= gain[c];
    }
  }
}

std::vector<PhotoTone> plan_tones(Stream& stream, PhotoStore& store, Composition& plan, LowResWarps& low_res,
                                  const StitchOptions& options) {
  const bool is_linear = options.rendering.linear;
  const Photometry& given = plan.layout.photometry.value();
  Photometry of_views{{}, plan.display ? plan.response.curve : given.response};
  for (const int position : plan.positions) {
    Exposure& exposure = of_views.exposures.emplace_back(given.exposures[position]);
    if (is_linear || options.exposure != ExposureMode::automatic) exposure.local_gain = {1, 1, 1};
    for (double& gain : exposure.gain) gain *= std::exp2(plan.layout.stops);
  }
  const std::vector<Camera> cameras = cameras_of(plan.maps);
  if (plan.display && !is_linear) {
    render_for_display(stream, store, plan, cameras, of_views.exposures, options);
    const LowResWarps before =
        std::exchange(low_res, warp_thumbnails(infos_of(plan, store), plan.maps, plan.canvas));
    // Only the light tells what was clipped.
    for (std::size_t view = 0; view < before.images.size(); ++view) {
      for (std::size_t i = 0; i < before.images[view].cells.size(); ++i)
        low_res.images[view].cells[i].clipped_channels = before.images[view].cells[i].clipped_channels;
    }
    of_views = {std::vector<Exposure>(plan.photos.size())};
  }
  const std::vector<const ImageInfo*> photos = infos_of(plan, store);
  double brightest = 0;
  for (const Exposure& exposure : scaled(of_views.exposures, photos, 1))
    brightest = std::max(brightest, std::ranges::max(exposure.gain));
  plan.encoding.response = of_views.response;
  const Photometry visible{scaled(of_views.exposures, photos, plan.display ? 1 / brightest : 1),
                           of_views.response};
  std::vector<PhotoTone> encoded = plan.tones =
      fit_tones(low_res, photos, cameras, visible, options.rendering.white_fraction);
  if (!is_linear) return encoded;
  plan.colours.transfer = TransferCurve::linear;
  // Light that is far from 1 is scaled by a power of two, into the range of a half float.
  const double factor =
      brightest > 3e4 || brightest < 0.05 ? std::exp2(10 - std::round(std::log2(brightest))) : 1;
  plan.data_range = 1;
  if (factor != 1) plan.unit = {0, 1 / factor};
  std::ranges::transform(scaled(of_views.exposures, photos, factor), plan.tones.begin(),
                         [](const Exposure& exposure) {
                           return PhotoTone{tone_of(exposure, response_of(TransferCurve::linear))};
                         });
  return encoded;
}

void plan_seam_gains(Composition& plan, const PhotoStore& store, std::span<const PhotoTone> tones,
                     std::span<const SeamPoint> points, const StitchOptions& options) {
  if (!takes_seam_gains(plan, store, options)) return;
  std::vector<GainGrid> grids = fit_seam_gains(infos_of(plan, store), plan.maps, tones, points,
                                               options.rendering.linear ? plan.encoding.response.gamma : 1);
  for (std::size_t view = 0; view < grids.size(); ++view)
    plan.tones[view].seam_gains = std::move(grids[view]);
}

int choose_bands(const Composition& plan, const PhotoStore& store, std::span<const SeamPoint> points,
                 const Canvas& canvas, const StitchOptions& options) {
  constexpr int replaced_by_gains = 2;
  if (options.rendering.bands > 0) return options.rendering.bands;
  if (keeps_values(plan, store)) return bands_within_overlaps(plan, points, canvas);
  return std::max(
      1, choose_bands(plan.maps, canvas) - (takes_seam_gains(plan, store, options) ? replaced_by_gains : 0));
}

void plan_pixels(Composition& plan, const PhotoStore& store, const StitchOptions& options) {
  const auto wide = std::ranges::count_if(
      plan.photos, [&](int photo) { return store.info(photo).shape.type == ElementType::u16; });
  LayerEncoding& encoding = plan.encoding;
  encoding.type = options.rendering.linear ? ElementType::f16 : wide > 0 ? ElementType::u16 : ElementType::u8;
  encoding.photo_range = store.data_range(plan.photos);
  encoding.layer_range = wide == std::ssize(plan.photos) ? encoding.photo_range : 65535;
  plan.shape = {plan.window.width, plan.window.height, options.alpha ? 4 : 3, encoding.type};
  if (!options.rendering.linear) plan.data_range = wide == 0 ? 255 : encoding.layer_range;
  if (plan.measurements) plan.unit = {plan.measurements->floor, plan.measurements->scale / 65535};
}

Image in_own_unit(const Image& rendered, const Composition& plan) {
  if (!plan.unit) return rendered;
  const double offset = (*plan.unit)[0];
  const double step = (*plan.unit)[1];
  const int channels = rendered.channels();
  Image floats({rendered.width(), rendered.height(), channels, ElementType::f32});
  with_sample_type(rendered.shape().type, [&]<class T>(T /*type*/) {
    parallel_for(rendered.height(), [&](int y) {
      const T* in = rendered.row<T>(y);
      float* out = floats.row<float>(y);
      for (int x = 0; x < rendered.width(); ++x, in += channels, out += channels) {
        const bool is_shown = channels < 4 || in[3] > 0;
        for (int c = 0; c < channels; ++c)
          out[c] = !is_shown ? 0 : c == 3 ? 1 : static_cast<float>(offset + step * in[c]);
      }
    });
  });
  return floats;
}

}  // namespace pixmoor
