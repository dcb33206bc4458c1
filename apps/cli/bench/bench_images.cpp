#include <fmt/format.h>

#include <random>

#include "cli/bench/bench_cases.h"
#include "pixmoor/elastography.h"
#include "pixmoor/inspection.h"
#include "pixmoor/network.h"
#include "pixmoor/samples.h"
#include "runtime/shape.h"

namespace pixmoor::cli {
namespace {

namespace fs = std::filesystem;
using Photos = std::vector<Photo>;

constexpr Size uhd{3840, 2160};

/// `work` receives its previous result to use as the target, or an empty array on the first call.
PreparedCase prepare_picture(Stream& stream, const std::function<DeviceArray(const DeviceArray&)>& work) {
  const DeviceArray target = work({});
  return {[work, target] { work(target); },
          [&stream, target](const fs::path& stem) {
            const bool is_float = target.shape().type == ElementType::f32;
            save_picture(stem, to_host(stream, convert(stream, target, ElementType::u8, is_float ? 64 : 1)));
            return describe(target.shape());
          }};
}

DeviceArray enlarged(Stream& stream, const Photos& photos, Size size) {
  return resize(stream, upload(stream, photos[0].image), in_proportion(size, photos), Interpolation::cubic);
}

template <int Radius>
PreparedCase prepare_sauvola(Stream& stream, const Photos& photos) {
  const DeviceArray scan =
      convert_colours(stream, enlarged(stream, photos, {4000, 3000}), Colours::rgb, Colours::grey);
  return prepare_picture(
      stream, [&stream, scan](const DeviceArray& target) { return sauvola(stream, scan, {Radius}, target); });
}

PreparedCase prepare_remap(Stream& stream, const Photos& photos) {
  const Size size = in_proportion(uhd, photos);
  const double focal = 3000.0 * size.width / uhd.width;
  const DeviceArray map =
      undistortion_map(stream, {focal, focal, size.width / 2.0, size.height / 2.0, {-0.2}}, size);
  return prepare_picture(stream,
                         [&stream, map, photo = enlarged(stream, photos, uhd)](const DeviceArray& target) {
                           return remap(stream, photo, map, {}, target);
                         });
}

PreparedCase prepare_resize(Stream& stream, const Photos& photos) {
  return prepare_picture(stream, [&stream, photo = enlarged(stream, photos, uhd),
                                  size = in_proportion({2560, 1440}, photos)](const DeviceArray& target) {
    return resize(stream, photo, size, Interpolation::linear, target);
  });
}

template <int Side>
PreparedCase prepare_blur(Stream& stream, const Photos& photos) {
  return prepare_picture(stream, [&stream, photo = enlarged(stream, photos, uhd)](const DeviceArray& target) {
    return gaussian_blur(stream, photo, 0, Side, Border::replicate, target);
  });
}

template <int Side>
PreparedCase prepare_median(Stream& stream, const Photos& photos) {
  return prepare_picture(stream,
                         [&stream, photo = upload(stream, photos[0].image)](const DeviceArray& target) {
                           return median_blur(stream, photo, Side, target);
                         });
}

template <Colours To>
PreparedCase prepare_colours(Stream& stream, const Photos& photos) {
  return prepare_picture(stream, [&stream, photo = enlarged(stream, photos, uhd)](const DeviceArray& target) {
    return convert_colours(stream, photo, Colours::rgb, To, target);
  });
}

// bench/inspection_peers.py takes these inputs from what the case `inspect_input` saves.
DeviceArray inspected(Stream& stream, const Photos& photos, Size size = uhd) {
  const DeviceArray grey =
      convert_colours(stream, enlarged(stream, photos, uhd), Colours::rgb, Colours::grey);
  const Size part = in_proportion(size, photos);
  return grey.region(0, 0, part.width, part.height);
}

PreparedCase prepare_inspected(Stream& stream, const Photos& photos) {
  return prepare_picture(stream, [&stream, grey = inspected(stream, photos)](const DeviceArray& target) {
    return convert(stream, grey, ElementType::u8, 1, 0, target);
  });
}

template <int Side>
PreparedCase prepare_filter(Stream& stream, const Photos& photos) {
  const Image weights({Side, Side, 1, ElementType::f32});
  std::fill_n(weights.row<float>(0), Side * Side, 1.0F / (Side * Side));
  return prepare_picture(stream, [&stream, grey = inspected(stream, photos),
                                  kernel = upload(stream, weights)](const DeviceArray& target) {
    return filter_2d(stream, grey, kernel, {.border = Border::replicate}, target);
  });
}

PreparedCase prepare_canny(Stream& stream, const Photos& photos) {
  return prepare_picture(stream, [&stream, grey = inspected(stream, photos)](const DeviceArray& target) {
    return canny(stream, grey, 20, 60, {}, target);
  });
}

PreparedCase prepare_labels(Stream& stream, const Photos& photos) {
  return prepare_picture(
      stream, [&stream, mask = threshold(stream, inspected(stream, photos), 127, 255)](
                  const DeviceArray& target) { return connected_components(stream, mask, 8, target); });
}

PreparedCase prepare_statistics(Stream& stream, const Photos& photos) {
  const DeviceArray labels =
      connected_components(stream, threshold(stream, inspected(stream, photos), 127, 255));
  return {[&stream, labels] { component_statistics(stream, labels); },
          [&stream, labels](const fs::path& stem) {
            save_picture(stem, to_host(stream, convert(stream, labels, ElementType::u8)));
            return std::to_string(component_statistics(stream, labels).size()) + " components";
          }};
}

template <int Side>
PreparedCase prepare_template(Stream& stream, const Photos& photos) {
  const DeviceArray grey = inspected(stream, photos, {1920, 1080});
  const int side = std::min({Side, grey.width() / 2, grey.height() / 2});
  return prepare_picture(
      stream, [&stream, grey, pattern = grey.region(grey.width() / 2, grey.height() / 2, side, side)](
                  const DeviceArray& target) { return match_template(stream, grey, pattern, target); });
}

PreparedCase prepare_phase(Stream& stream, const Photos& photos) {
  const DeviceArray grey = inspected(stream, photos);
  const auto run = [&stream, a = grey.region(7, 3, grey.width() / 2, grey.height() / 2),
                    b = grey.region(0, 0, grey.width() / 2, grey.height() / 2)] {
    return phase_correlate(stream, a, b);
  };
  return {run, [&stream, run, grey](const fs::path& stem) {
            save_picture(stem, to_host(stream, grey));
            const PhaseShift shift = run();
            return fmt::format("moved by ({:.2f}, {:.2f})", shift.x, shift.y);
          }};
}

PreparedCase prepare_fisheye(Stream& stream, const Photos& photos) {
  const DeviceArray grey = inspected(stream, photos);
  const double focal = grey.width() / 3.0;
  const FisheyeIntrinsics camera{focal, focal, grey.width() / 2.0, grey.height() / 2.0, {-0.02, 0.003}};
  return prepare_picture(stream, [&stream, grey, camera](const DeviceArray& target) {
    return undistort_fisheye(stream, grey, camera, {}, {}, target);
  });
}

/// A 3x3 depthwise convolution and then a 1x1, each with a bias, a residual and a ReLU.
template <bool IsFused>
PreparedCase prepare_block(Stream& stream, const Photos& /*photos*/) {
  constexpr int planes = 64;
  constexpr int side = 256;
  std::minstd_rand random(1);
  const auto noise = [&](int width, int height, float most) {
    const Image values({width, height, 1, ElementType::f32});
    std::generate(values.row<float>(0), values.row<float>(height),
                  [&] { return std::uniform_real_distribution(-most, most)(random); });
    return upload(stream, values);
  };
  const Activation activation = IsFused ? Activation::relu : Activation::none;
  const Convolution depthwise{.weights = noise(9, planes, 0.3F),
                              .size = {3, 3},
                              .padding = {1, 1},
                              .groups = planes,
                              .bias = noise(planes, 1, 1),
                              .activation = activation};
  const Convolution pointwise{
      .weights = noise(planes, planes, 0.1F), .bias = noise(planes, 1, 1), .activation = activation};
  const auto layer = [&stream](const DeviceArray& input, const Convolution& how, const DeviceArray& target) {
    if (IsFused) return conv2d(stream, input, how, input, target);
    return threshold(stream, combine(stream, conv2d(stream, input, how), Operation::add, input), 0, 0,
                     Threshold::to_zero, target);
  };
  return prepare_picture(stream, [=, input = noise(side, side * planes, 1)](const DeviceArray& target) {
    return layer(layer(input, depthwise, {}), pointwise, target);
  });
}

PreparedCase prepare_elastography(Stream& stream, const Photos& /*photos*/) {
  const RfPair frames = simulate({.channels = 16});
  return prepare_picture(stream, [&stream, before = upload(stream, frames.before),
                                  after = upload(stream, frames.after)](const DeviceArray& target) {
    const ElastographyOptions options{.channels = 16};
    return draw_elastogram(stream, elastography(stream, before, after, options), options, {512, 512}, 0.015F,
                           target);
  });
}

}  // namespace

std::span<const BenchCase> image_cases() {
  static constexpr std::array cases{BenchCase{"sauvola_12mp", prepare_sauvola<25>},
                                    BenchCase{"sauvola_12mp_wide", prepare_sauvola<200>},
                                    BenchCase{"remap_4k", prepare_remap},
                                    BenchCase{"resize_4k", prepare_resize},
                                    BenchCase{"gaussian5_4k", prepare_blur<5>},
                                    BenchCase{"gaussian13_4k", prepare_blur<13>},
                                    BenchCase{"median3_1080p", prepare_median<3>},
                                    BenchCase{"median5_1080p", prepare_median<5>},
                                    BenchCase{"median11_1080p", prepare_median<11>},
                                    BenchCase{"to_grey_4k", prepare_colours<Colours::grey>},
                                    BenchCase{"to_hsv_4k", prepare_colours<Colours::hsv>},
                                    BenchCase{"inspect_input", prepare_inspected},
                                    BenchCase{"inspect_filter5_4k", prepare_filter<5>},
                                    BenchCase{"inspect_filter15_4k", prepare_filter<15>},
                                    BenchCase{"inspect_canny_4k", prepare_canny},
                                    BenchCase{"inspect_labels_4k", prepare_labels},
                                    BenchCase{"inspect_statistics_4k", prepare_statistics},
                                    BenchCase{"inspect_match8_1080p", prepare_template<8>},
                                    BenchCase{"inspect_match24_1080p", prepare_template<24>},
                                    BenchCase{"inspect_match96_1080p", prepare_template<96>},
                                    BenchCase{"inspect_phase_1080p", prepare_phase},
                                    BenchCase{"inspect_fisheye_4k", prepare_fisheye},
                                    BenchCase{"conv_block_fused", prepare_block<true>},
                                    BenchCase{"conv_block_apart", prepare_block<false>},
                                    BenchCase{"elastography_16", prepare_elastography}};
  return cases;
}

}  // namespace pixmoor::cli
