#include <fmt/format.h>

#include "cli/console.h"
#include "cli/device_choice.h"
#include "cli/images/floats.h"
#include "cli/opening.h"
#include "cli/outputs.h"
#include "cli/report.h"

namespace pixmoor::cli {
namespace {

bool is_light(const Photo& photo) {
  return is_float(photo.image) && photo.metadata.encoding.transfer == TransferCurve::linear;
}

/// Floats are compared in f32, but beside a picture of integers, linear light is encoded as sRGB.
DeviceArray upload_beside(Stream& stream, const Photo& photo, const Photo& other) {
  if (is_light(photo) && !is_float(other.image)) return upload(stream, to_8_bits(photo.image, 1));
  const DeviceArray pixels = upload(stream, photo.image);
  const bool needs_f32 = is_float(photo.image) || (is_float(other.image) && !is_light(other));
  return needs_f32 ? convert(stream, pixels, ElementType::f32) : pixels;
}

/// The two images, converted to the same channels and element type, and their common data range.
struct Pair {
  Pair(Stream& stream, const std::vector<Photo>& photos, double stated_range)
      : a(upload_beside(stream, photos[0], photos[1])), b(upload_beside(stream, photos[1], photos[0])) {
    white = stated_range > 0 ? stated_range : shared_data_range(stream, a, b);
    for (const auto& [one, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
      if (one->channels() < other->channels())
        *one = convert_colours(stream, *one, Colours::grey, Colours::rgb);
      if (one->shape().type == ElementType::u8 && other->shape().type == ElementType::u16)
        *one = convert(stream, *one, ElementType::u16, white / 255);
    }
  }

  DeviceArray a;
  DeviceArray b;
  double white = 0;
};

/// Replaces the second image by its aligned copy. Says what differs, and returns that for the report.
Json align_second(Stream& stream, const CompareFlags& flags, Pair& pair) {
  constexpr double least_correlation = 0.5;
  constexpr std::size_t max_shown = 20;
  if (std::min({pair.a.width(), pair.a.height(), pair.b.width(), pair.b.height()}) < 16)
    throw InputError(fmt::format("{} and {}: --align needs sides of at least 16", flags.first, flags.second));
  DifferenceOptions options = flags.regions;
  options.data_range = pair.white;
  const auto [motion, regions, aligned, labels] = find_differences(stream, pair.a, pair.b, options);
  if (motion.correlation < least_correlation) {
    throw NoAnswerError(
        fmt::format("{} does not align with {}: they correlate by {:.2f} at best, within --max-degrees {}",
                    flags.second, flags.first, motion.correlation, options.max_degrees));
  }
  pair.b = aligned;
  say("moved by ({:.2f}, {:.2f}) px and turned by {:.2f} degrees; {} region{}\n", motion.shift_x,
      motion.shift_y, motion.degrees, regions.size(), regions.size() == 1 ? " differs" : "s differ");
  Json list = Json::array();
  for (const auto& [label, x, y, width, height, area, centroid_x, centroid_y] : regions) {
    if (list.size() < max_shown) say("  {}x{} at ({}, {}), {} pixels\n", width, height, x, y, area);
    list.push_back({{"x", x},
                    {"y", y},
                    {"width", width},
                    {"height", height},
                    {"area", area},
                    {"centroid", {centroid_x, centroid_y}}});
  }
  if (list.size() > max_shown) say("  and {} more, which --report lists\n", list.size() - max_shown);
  return {{"alignment",
           {{"shift", {motion.shift_x, motion.shift_y}},
            {"degrees", motion.degrees},
            {"correlation", motion.correlation},
            {"matrix", motion.matrix}}},
          {"regions", list}};
}

}  // namespace

void run_compare(const CommonFlags& common, const CompareFlags& flags) {
  const std::vector<std::filesystem::path> inputs{flags.first, flags.second};
  claim_picture(common, inputs, flags.difference);
  StageTimer stages;
  stages.begin("read", 0);
  std::future<Stream> opening = start_opening(with_device_for(common, inputs, {.per_megapixel = 55}));
  const std::vector<Photo> photos = read_photos(inputs);
  stages.begin("start_device", 0);
  Stream stream = opening.get();

  stages.begin("compare", 0);
  Pair pair(stream, photos, flags.data_range);
  Json results = flags.align ? align_second(stream, flags, pair) : Json::object();
  const auto& [a, b, white] = pair;
  const bool are_one_size = a.shape() == b.shape();
  if (!are_one_size && !flags.difference.empty()) {
    throw InputError(fmt::format("{}: a difference needs images of one size, not {}x{} and {}x{}",
                                 flags.difference, a.width(), a.height(), b.width(), b.height()));
  }
  const double decibels = are_one_size ? psnr(stream, a, b, white) : NAN;
  const double structure = are_one_size ? ssim(stream, a, b, white) : NAN;
  const double likeness = similarity(stream, a, b, flags.data_range);
  if (!flags.difference.empty()) {
    stages.begin("write", 0);
    DeviceArray difference = combine(stream, a, Operation::distance, b, {flags.gain, flags.gain});
    const OutputFormat format = require_writable_image(flags.difference);
    if (a.shape().type == ElementType::f32 && (format == OutputFormat::jpeg || format == OutputFormat::png))
      difference = convert(stream, difference, ElementType::u8, 255 / white);
    write_composite(flags.difference, to_host(stream, difference));
  }
  if (are_one_size) {
    say("PSNR {:.2f} dB, SSIM {:.4f}, similarity {:.3f}\n", decibels, structure, likeness);
  } else {
    say("similarity {:.3f}; the sizes differ, so there is no PSNR or SSIM\n", likeness);
  }
  results.update({{"psnr", decibels}, {"ssim", structure}, {"similarity", likeness}, {"data_range", white}});
  write_report(common, stream.device(), stages.finish(), results);
}

}  // namespace pixmoor::cli
