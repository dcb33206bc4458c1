#include "cli/bench/bench_cases.h"

#include <array>
#include <optional>

#include "base/fail.h"
#include "base/file.h"
#include "features/feature_set.h"
#include "io/image/photo_files.h"
#include "io/provenance.h"
#include "pixmoor/drawing.h"
#include "pixmoor/flow.h"
#include "pixmoor/graph.h"
#include "pixmoor/stitch.h"
#include "runtime/shape.h"
#include "stitch/blend/blend.h"
#include "synthetic/scene.h"

namespace pixmoor::cli {
namespace {

namespace fs = std::filesystem;
using Photos = std::vector<Photo>;

constexpr Size full_hd{1920, 1080};

// Both sides are made even, as 4:2:0 video requires.
Size scaled(Size size, double factor) {
  const auto side = [&](int pixels) {
    return 2 * std::max(1, static_cast<int>(std::lround(pixels * factor / 2)));
  };
  return {side(size.width), side(size.height)};
}

using Detector = std::function<Features(Stream&, const DeviceArray&)>;

Detector with(const SiftOptions& options) {
  return [options](Stream& stream, const DeviceArray& image) { return sift(stream, image, options); };
}

Features plain_orb(Stream& stream, const DeviceArray& image) { return orb(stream, image); }

PreparedCase prepare_detector(Stream& stream, const Photos& photos, const Detector& detect,
                              bool replayed = false) {
  const auto features = std::make_shared<std::optional<Features>>();
  const Graph<Features> graph([detect](Stream& on, Arrays arrays) { return detect(on, arrays[0]); });
  const auto run = [&stream, features, detect, graph, replayed, pixels = upload(stream, photos[0].image)] {
    *features = replayed ? graph.run(stream, {pixels}) : detect(stream, pixels);
  };
  const auto finish = [&stream, &photos, features](const fs::path& stem) {
    const std::vector<Keypoint> keypoints = (*features)->keypoints(stream);
    if (FeatureSet::of(**features).version > 0) {
      fail<NoAnswerError>("SIFT had to run again, which was not timed");
    }
    save_picture(stem, draw_keypoints(photos[0].image, keypoints));
    return fmt::format("{} keypoints", keypoints.size());
  };
  return {run, finish};
}

// 64 small pictures, as a data loader gives them: the photos in turn, each shrunk whole.
template <FeatureKind Kind, bool IsBatched>
PreparedCase prepare_many(Stream& stream, const Photos& photos) {
  constexpr int count = 64;
  const Size size = in_proportion({640, 480}, photos);
  const DeviceArray all(
      stream, {size.width, count * size.height, photos[0].image.channels(), photos[0].image.shape().type});
  const auto picture = [all, size](int i) { return all.region(0, i * size.height, size.width, size.height); };
  for (int i = 0; i < count; ++i)
    resize(stream, upload(stream, photos[i % photos.size()].image), size, Interpolation::area, picture(i));
  const auto found = std::make_shared<std::vector<Features>>();
  const auto run = [&stream, all, picture, found] {
    constexpr bool is_sift = Kind == FeatureKind::sift;
    found->clear();
    if (IsBatched) *found = is_sift ? sift_batch(stream, all, count) : orb_batch(stream, all, count);
    for (int i = 0; i < count && !IsBatched; ++i)
      found->push_back(is_sift ? sift(stream, picture(i)) : orb(stream, picture(i)));
  };
  const auto finish = [&stream, found, first = picture(0)](const fs::path& stem) {
    save_picture(stem, draw_keypoints(to_host(stream, first), found->front().keypoints(stream)));
    int total = 0;
    for (const Features& features : *found) total += features.size(stream);
    return fmt::format("{} keypoints", total);
  };
  return {run, finish};
}

// Collects `count` real features, starting with photo `first` and going on to the next photos as needed.
Features gather_features(Stream& stream, const Photos& photos, std::size_t first, int count) {
  std::vector<Keypoint> keypoints;
  const Image descriptors({descriptor_bytes, count});
  for (std::size_t i = first; i < photos.size() && std::ssize(keypoints) < count; i += 2) {
    const int have = static_cast<int>(keypoints.size());
    const Features found = sift(stream, upload(stream, photos[i].image),
                                {.max_features = count - have, .contrast_threshold = 0.01F});
    download(stream, found.descriptors(stream),
             Image::wrap(descriptors.row(have), {descriptor_bytes, found.size(stream)}));
    std::ranges::copy(found.keypoints(stream), std::back_inserter(keypoints));
  }
  if (std::ssize(keypoints) < count) fail<InputError>("the photos have fewer than {} features", count);
  return {stream, keypoints, descriptors};
}

PreparedCase prepare_match(Stream& stream, const Features& a, const Features& b) {
  const auto matches = std::make_shared<std::optional<Matches>>();
  const auto run = [&stream, matches, a, b] { *matches = match(stream, a, b); };
  const auto finish = [&stream, matches](fs::path stem) {
    const std::vector<Match> found = (*matches)->read(stream);
    std::string table(match_table_header);
    for (const Match& one : found) {
      table += fmt::format("{},{},{},{}\n", one.query, one.train, one.distance, one.second_distance);
    }
    if (!stem.empty()) write_file(stem.replace_extension(".csv"), table);
    return fmt::format("{} matches", found.size());
  };
  return {run, finish};
}

PreparedCase prepare_l2(Stream& stream, const Photos& photos, int count) {
  return prepare_match(stream, gather_features(stream, photos, 0, count),
                       gather_features(stream, photos, 1, count));
}

// The descriptors of match_l2_8k, as floats.
PreparedCase prepare_floats(Stream& stream, const Photos& photos) {
  const auto as_floats = [&](std::size_t first) {
    const Features bytes = gather_features(stream, photos, first, 8192);
    return Features::from_device(stream, bytes.keypoints(stream),
                                 convert(stream, bytes.descriptors(stream), ElementType::f32));
  };
  return prepare_match(stream, as_floats(0), as_floats(1));
}

PreparedCase prepare_hamming(Stream& stream, const Photos& photos) {
  const std::array features{orb(stream, upload(stream, photos[0].image)),
                            orb(stream, upload(stream, photos[1].image))};
  for (const Features& found : features) {
    if (found.size(stream) < 2000) fail<InputError>("a photo has fewer than 2000 corners");
  }
  return prepare_match(stream, features[0], features[1]);
}

// The inputs are in the form that the stitcher's warp writes. The seam runs down the middle of the overlap.
PreparedCase prepare_blend(Stream& stream, const Photos& photos) {
  const Shape frame = photos[0].image.shape();
  require_shape(photos[1].image.shape(), frame, photos[1].name);
  const int shift = frame.width * 7 / 10;
  const Rect area{0, 0, shift + frame.width, frame.height};
  const LayerStack stack(stream, {{0, 0, frame.width, frame.height}, {shift, 0, frame.width, frame.height}},
                         area);
  for (int layer = 0; layer < 2; ++layer) {
    std::vector<std::uint32_t> pixels;
    for (int y = 0; y < frame.height; ++y) {
      const std::uint8_t* rgb = photos[layer].image.row(y);
      for (int x = 0; x < frame.width; ++x, rgb += 3) {
        const bool owned = (layer * shift + x < area.width / 2) == (layer == 0);
        pixels.push_back(rgb[0] | rgb[1] << 8 | rgb[2] << 16 | (owned ? 255U : 1U) << 24);
      }
    }
    upload_bytes(stream, pixels.data(), stack.pixels_of(layer).bytes());
  }
  const DeviceArray target(stream, {area.width, area.height, 3});
  const auto finish = [&stream, target](const fs::path& stem) {
    save_picture(stem, to_host(stream, target));
    return fmt::format("{}x{}", target.width(), target.height());
  };
  return {[&stream, stack, target] { blend(stream, stack, 5, target); }, finish};
}

PreparedCase prepare_flow(Stream& stream, const Photos& photos) {
  const auto flow = std::make_shared<Flow>();
  const FlowPair pair{upload(stream, photos[0].image), upload(stream, photos[1].image)};
  const auto finish = [&stream, flow](const fs::path& stem) {
    save_picture(stem, to_host(stream, convert(stream, flow->confidence, ElementType::u8, 255)));
    return fmt::format("mean confidence {:.2f}",
                       to_host(stream, summarise(stream, flow->confidence)).row<float>(0)[2]);
  };
  return {[&stream, flow, pair] { *flow = optical_flow(stream, pair); }, finish};
}

PreparedCase prepare_stitch(Stream& stream, const Photos& photos) {
  const auto result = std::make_shared<StitchResult>();
  const auto image = std::make_shared<Image>();
  const auto run = [&stream, &photos, result, image] {
    *result = stitch(stream, photos);
    *image = to_host(stream, result->panoramas.front().image);
  };
  const auto finish = [&photos, result, image](const fs::path& stem) {
    const std::size_t placed = result->panoramas.front().photos.size();
    if (placed != photos.size()) {
      fail<NoAnswerError>("the stitch placed {} of {} photos", placed, photos.size());
    }
    save_picture(stem, *image);
    return fmt::format("{}x{};{}", image->width(), image->height(), describe_stages(result->timings));
  };
  return {run, finish};
}

}  // namespace

std::string describe_stages(std::span<const StageTime> timings) {
  std::string text;
  for (const StageTime& time : timings) text += fmt::format(" {} {:.1f}", time.stage, time.milliseconds);
  return text;
}

void save_picture(fs::path stem, const Image& picture) {
  if (!stem.empty()) write_image(stem.replace_extension(".png"), picture);
}

std::span<const BenchCase> operator_cases() {
  static constexpr std::array cases{
      BenchCase{"sift_1080p",
                [](Stream& stream, const Photos& photos) {
                  return prepare_detector(stream, photos, with({.max_features = 8000}));
                }},
      BenchCase{"sift_64_calls", prepare_many<FeatureKind::sift, false>},
      BenchCase{"sift_64_batch", prepare_many<FeatureKind::sift, true>},
      BenchCase{"orb_64_calls", prepare_many<FeatureKind::orb, false>},
      BenchCase{"orb_64_batch", prepare_many<FeatureKind::orb, true>},
      BenchCase{"sift_1080p_graph",
                [](Stream& stream, const Photos& photos) {
                  return prepare_detector(stream, photos, with({.max_features = 8000}), true);
                }},
      BenchCase{"sift_1080p_native",
                [](Stream& stream, const Photos& photos) {
                  return prepare_detector(
                      stream, photos,
                      with({.max_features = 8000, .contrast_threshold = 0.001F, .double_image = false}));
                }},
      BenchCase{"match_l2_8k",
                [](Stream& stream, const Photos& photos) { return prepare_l2(stream, photos, 8192); }},
      BenchCase{"match_l2_16k",
                [](Stream& stream, const Photos& photos) { return prepare_l2(stream, photos, 16384); }},
      BenchCase{
          "orb_1080p",
          [](Stream& stream, const Photos& photos) { return prepare_detector(stream, photos, plain_orb); }},
      BenchCase{"orb_1080p_graph",
                [](Stream& stream, const Photos& photos) {
                  return prepare_detector(stream, photos, plain_orb, true);
                }},
      BenchCase{"match_hamming_2k", prepare_hamming},
      BenchCase{"match_floats_8k", prepare_floats},
      BenchCase{"flow_1080p", prepare_flow},
      BenchCase{"blend_pair", prepare_blend},
      BenchCase{"stitch_redrock", prepare_stitch},
  };
  return cases;
}

Photos bench_photos(Stream& stream, const BenchFlags& flags) {
  const fs::path folder =
      flags.photos.empty() ? fs::path(flags.data) / "panorama" / "redrock" : fs::path(flags.photos);
  Photos photos = flags.photos.empty() && flags.data.empty()
                      ? render_views(paint_scene(8192), sweep({full_hd.width, full_hd.height, 1700}, 8, 15))
                      : read_photos(find_photo_files({&folder, 1}).photos);
  if (photos.size() < 2) fail<InputError>("{}: the folder needs at least two photos", folder.string());
  for (Photo& photo : photos) {
    const Size size{photo.image.width(), photo.image.height()};
    require_shape(photo.image.shape(), {size.width, size.height, 3}, photo.name);
    if (flags.megapixels == 0) continue;
    const double factor = std::sqrt(1e6 * flags.megapixels / size.width / size.height);
    const Interpolation how = factor < 1 ? Interpolation::area : Interpolation::cubic;
    photo = {to_host(stream, resize(stream, upload(stream, photo.image), scaled(size, factor), how)),
             photo.name, photo.focal_px * factor};
  }
  return photos;
}

Size in_proportion(Size size, const Photos& photos) {
  const Image& first = photos[0].image;
  return scaled(size, std::sqrt(1.0 * first.width() * first.height() / full_hd.width / full_hd.height));
}

}  // namespace pixmoor::cli
