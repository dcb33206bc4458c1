#include "stitch/development/development.h"

#include "base/fail.h"
#include "base/median.h"
#include "colour/encoding.h"
#include "colour/icc.h"
#include "stitch/development/conversion.h"
#include "stitch/development/photo_masks.h"
#include "stitch/development/photo_space.h"
#include "stitch/development/range_compression.h"
#include "stitch/development/view_choice.h"

namespace pixmoor {
namespace {

/// Gives each view the photo that `replace` returns for it, and finishes their thumbnails.
void replace_photos(Stream& stream, PhotoStore& store, Development& development,
                    const std::function<int(std::size_t)>& replace) {
  std::vector<int> photos;
  for (std::size_t view = 0; view < development.photos.size(); ++view) photos.push_back(replace(view));
  std::vector<int> unknown = development.photos = photos;
  std::erase_if(unknown, [&](int photo) { return store.is_known(photo); });
  store.visit(stream, unknown, [](int, const DevicePhoto&) {});
  stream.synchronize();
  store.finish_thumbnails(photos);
}

/// Derives a photo from one other, which then leaves the device.
int derive_from(PhotoStore& store, int photo, const LightCoding& coding,
                std::function<DeviceArray(Stream&, const DeviceArray&)> make) {
  ImageInfo info = store.info(photo);
  info.coding = coding;
  return store.derive(info, [photo, make = std::move(make)](Stream& stream, PhotoStore& from) {
    DevicePhoto result;
    from.visit(stream, {&photo, 1}, [&](int, const DevicePhoto& source) {
      from.drop(photo);
      result = {make(stream, source.pixels), source.mask};
    });
    return result;
  });
}

/// `from` is the photo's space, with any better curves that are known.
int derive_converted(PhotoStore& store, int photo, double white, const ColourSpace& from,
                     const ColourSpace& to, ElementType type, const LightCoding& coding = {}) {
  return derive_from(
      store, photo, coding, [=, info = store.info(photo)](Stream& stream, const DeviceArray& pixels) {
        if (!from.needs_profile || to.needs_profile || pixels.channels() == 1 || info.coding.gamma > 0)
          return convert_space(stream, pixels, white, from, to, type);
        // Such profiles are those of scanners, and rare enough for the host.
        constexpr ColourEncoding wide{ColourPrimaries::prophoto, TransferCurve::srgb};
        try {
          const Image converted =
              convert_by_profiles(to_host(stream, pixels), info.metadata.icc_profile, icc_profile_of(wide));
          return convert_space(stream, upload(stream, converted), 65535, ColourSpace(wide), to, type);
        } catch (const InputError& error) {
          fail<InputError>("{}: {}", info.name, error.what());
        }
      });
}

// A camera leaves room above the highlights in its raw data, and its JPEG takes that up with a shoulder. This
// does the same, by as much as keeps the highlights below white and the median below middle grey.
ResponseCurve raw_response(const PhotoStore& store, std::span<const int> photos) {
  constexpr double middle_grey = 0.17;
  std::vector<double> greens;
  std::vector<double> peaks;
  for (const int photo : photos) {
    const ImageInfo& info = store.info(photo);
    if (!info.is_raw) return {};
    const Curve curve = info.coding.curve();
    for (int y = 0; y < info.thumbnail.height(); y += 4) {
      for (const std::uint8_t* rgb = info.thumbnail.row(y);
           rgb < info.thumbnail.row(y) + 3 * info.thumbnail.width(); rgb += 12) {
        greens.push_back(curve(rgb[1] / 255.0));
        peaks.push_back(curve(std::max({rgb[0], rgb[1], rgb[2]}) / 255.0));
      }
    }
  }
  const double gain =
      std::min({4.0, middle_grey / (median_of(greens) + 1e-9), 0.8 / (quantile_of(peaks, 0.97) + 1e-9)});
  ResponseCurve response;
  const double white =
      (1 + response.offset) * std::pow(std::max(1.0, gain), 1 / response.gamma) - response.offset;
  response.shoulder = std::max(0.0, 2 - 1 / (white - 0.5));
  return response;
}

/// The value of white in a view's photo.
double white_of(const PhotoStore& store, const Development& development, std::size_t view) {
  const ImageInfo& photo = store.info(development.photos[view]);
  if (photo.shape.type == ElementType::u8) return 255;
  return photo.coding.gamma > 0 || !photo.metadata.icc_profile.empty() || is_scene_referred(photo)
             ? 65535
             : store.data_range(development.originals);
}

void convert_display_photos(Stream& stream, PhotoStore& store, Development& development, const Spaces& spaces,
                            bool is_linear) {
  const bool has_raw =
      std::ranges::any_of(development.photos, [&](int photo) { return store.info(photo).is_raw; });
  const bool are_one = spaces.are_one() && !has_raw;
  development.colours = are_one && !is_linear ? spaces.leading_tags().encoding : spaces.common();
  ResponseCurve& response = development.response.curve =
      are_one ? spaces.leading().response() : response_of(development.colours.transfer);
  if (has_raw && development.colours.transfer == TransferCurve::srgb)
    response = raw_response(store, development.photos);
  development.response.is_exact =
      response.gamma == 1 ||
      std::ranges::all_of(development.photos, [&](int photo) { return store.info(photo).is_raw; });
  if (are_one && !is_linear) {
    development.icc_profile = spaces.leading_tags().icc_profile;
    return;
  }
  ColourSpace target(development.colours);
  target.to_light.fill(Curve(response));
  // The raw data's white is to be the curve's.
  for (Curve& curve : target.to_light)
    curve = Curve([curve](double value) { return curve(value) / curve.white(); });
  replace_photos(stream, store, development, [&](std::size_t view) {
    const int photo = development.photos[view];
    const ImageInfo& info = store.info(photo);
    if (!info.is_raw && spaces.fit(target, info)) return photo;
    return derive_converted(store, photo, white_of(store, development, view), colour_space_of(info), target,
                            is_linear ? ElementType::u16 : info.shape.type);
  });
}

void convert_to_light(Stream& stream, PhotoStore& store, Development& development, const Spaces& spaces,
                      const Bracket& camera, bool is_linear) {
  const bool keeps_tags =
      !is_linear && spaces.are_one() && std::ranges::none_of(development.originals, [&](int photo) {
        return is_scene_referred(store.info(photo));
      });
  development.colours = keeps_tags ? spaces.leading_tags().encoding : spaces.common();
  ColourSpace target = keeps_tags ? spaces.leading() : ColourSpace(development.colours);
  if (keeps_tags) development.icc_profile = spaces.leading_tags().icc_profile;
  // The camera's own curve gives back its own look.
  development.display = keeps_tags ? camera.response[1] : target.to_light[1];
  development.display_gain = camera.middle_gain;
  double gamma = 2;
  for (const int photo : development.photos)
    gamma = std::max(gamma, store.info(photo).coding.gamma > 0 ? store.info(photo).coding.gamma : 4);
  development.response = {{gamma, 0}, true};
  replace_photos(stream, store, development, [&](std::size_t view) {
    const int photo = development.photos[view];
    const ImageInfo& info = store.info(photo);
    ColourSpace own = colour_space_of(info);
    if (info.coding.gamma == gamma && (keeps_tags || have_like_primaries(own, target))) return photo;
    if (keeps_tags && info.coding.gamma == 0) own.to_light = camera.response;
    const LightCoding coding{gamma, own.to_light[1].white()};
    target.to_light.fill(coding.curve());
    return derive_converted(store, photo, white_of(store, development, view), own, target, ElementType::u16,
                            coding);
  });
}

void convert_measurements(Stream& stream, PhotoStore& store, Development& development) {
  // A signed file whose values all fit has come as plain integers.
  const auto coding_of = [&](const ImageInfo& photo) {
    return photo.coding.gamma > 0 ? photo.coding
                                  : LightCoding{1, photo.shape.type == ElementType::u8 ? 255.0 : 65535};
  };
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (const int photo : development.photos) {
    const ImageInfo& info = store.info(photo);
    low = std::min(low, info.coding.floor);
    high = std::max(high, info.coding.gamma > 0 ? info.coding.highest : store.data_range({&photo, 1}));
  }
  const LightCoding common = development.measurements.emplace(coding_of_range(low, high));
  ColourSpace from((ColourEncoding()));
  ColourSpace target = from;
  target.to_light.fill(common.curve());
  replace_photos(stream, store, development, [&](std::size_t view) {
    const ImageInfo& info = store.info(development.photos[view]);
    const LightCoding own = coding_of(info);
    from.to_light.fill(
        Curve([&](double value) { return own.floor - low + own.scale * std::pow(value, own.gamma); }));
    return derive_converted(store, development.photos[view], info.shape.type == ElementType::u8 ? 255 : 65535,
                            from, target, ElementType::u16);
  });
}

/// `camera` is one of the brackets, or has no frames if there is none.
void convert_photos(Stream& stream, PhotoStore& store, Development& development, const Bracket& camera,
                    bool is_linear) {
  const auto all = [&](const auto& test) {
    return std::ranges::all_of(development.photos, [&](int photo) { return test(store.info(photo)); });
  };
  if (all([](const ImageInfo& photo) {
        return !is_scene_referred(photo) && photo.metadata.icc_profile.empty() &&
               photo.metadata.encoding == ColourEncoding();
      }))
    return;
  if (!all([](const ImageInfo& photo) { return !photo.coding.is_measured(); }))
    return convert_measurements(stream, store, development);
  const Spaces spaces(store, development.originals);
  if (camera.frames.empty() &&
      all([](const ImageInfo& photo) { return photo.is_raw || !is_scene_referred(photo); }))
    return convert_display_photos(stream, store, development, spaces, is_linear);
  // Merged photos may not have been made yet.
  replace_photos(stream, store, development, [&](std::size_t view) { return development.photos[view]; });
  convert_to_light(stream, store, development, spaces, camera, is_linear);
}

void remove_masked(Stream& stream, PhotoStore& store, Development& development, const Layout& layout) {
  if (std::ranges::all_of(layout.photos, [](const PlacedPhoto& photo) { return photo.masks.empty(); }))
    return;
  replace_photos(stream, store, development, [&](std::size_t view) {
    return without_removed(store, development.photos[view], layout.photos[development.positions[view]]);
  });
}

}  // namespace

std::vector<int> Development::positions_in(std::size_t view) const {
  std::vector<int> all;
  std::ranges::transform(stacks[view], std::back_inserter(all), &StackedPhoto::position);
  return all.empty() ? std::vector{positions[view]} : all;
}

Development develop(Stream& stream, PhotoStore& store, BracketFinder& brackets, const Layout& layout,
                    bool is_linear) {
  Development development = choose_views(stream, store, brackets, layout);
  convert_photos(stream, store, development,
                 brackets.last_found().empty() ? Bracket() : brackets.last_found()[0], is_linear);
  remove_masked(stream, store, development, layout);
  return development;
}

void develop_plane(Stream& stream, PhotoStore& store, Development& development, const Layout& layout,
                   bool is_linear) {
  Development plane;
  plane.positions = development.positions;
  plane.photos = plane.originals = development.originals;
  plane.stacks = development.stacks;
  development = plane;
  convert_photos(stream, store, development, {}, is_linear);
  remove_masked(stream, store, development, layout);
}

void render_for_display(Stream& stream, PhotoStore& store, Development& development,
                        std::span<const Camera> cameras, std::vector<Exposure> exposures,
                        const StitchOptions& options) {
  std::vector<const ImageInfo*> photos;
  for (const int photo : development.photos) photos.push_back(&store.info(photo));
  for (Exposure& exposure : exposures) {
    for (double& gain : exposure.gain) gain *= development.display_gain;
  }
  std::vector<PhotoToneMap> maps =
      compress_range(photos, cameras, exposures, development.display.value(),
                     options.exposure == ExposureMode::automatic, options.rendering.white_fraction);
  const bool is_wide = std::ranges::any_of(
      development.originals, [&](int photo) { return store.info(photo).shape.type == ElementType::u16; });
  replace_photos(stream, store, development, [&](std::size_t view) {
    return derive_from(store, development.photos[view], {},
                       [map = std::move(maps[view]), is_wide](Stream& own, const DeviceArray& light) {
                         return map_tones(own, light, map, is_wide ? ElementType::u16 : ElementType::u8);
                       });
  });
  development.display.reset();
}

}  // namespace pixmoor
