#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/console.h"
#include "cli/opening.h"
#include "cli/outputs.h"
#include "cli/report.h"

namespace pixmoor::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::array array_names{"b_mode.npy", "displacement.npy", "correlation.npy", "strain.npy",
                                 "lateral.npy"};
// Below this share of windows with a strain, the frames have not been tracked.
constexpr double least_share = 0.25;
constexpr float least_strain = 1e-4F;  // about the noise of the estimate

struct RfFrames {
  std::vector<std::size_t> sizes;
  Image values;
};

RfFrames read_frames(const std::string& path, bool samples_first) {
  const auto array = std::make_shared<NpyArray>(samples_first ? transposed(read_npy(path)) : read_npy(path));
  const std::vector<std::size_t>& sizes = array->sizes;
  if (array->values.empty() || (sizes.size() != 2 && (sizes.size() != 3 || sizes[0] > 16))) {
    throw InputError(fmt::format(
        "{}: its shape is ({}); expected lines x samples, or up to 16 channels of that; see --samples-first",
        path, fmt::join(sizes, ", ")));
  }
  if (!std::in_range<int>(array->values.size()))
    throw ResourceError(fmt::format("{}: it has 2^31 samples or more", path));
  const int count = static_cast<int>(array->values.size());
  const int samples = static_cast<int>(sizes.back());
  return {sizes,
          Image::wrap(array->values.data(), {samples, count / samples, 1, ElementType::f32}, 0, array)};
}

/// The lowest autocorrelation of the values at 1 to 16 times `stride`. Along an RF line it is well below 0,
/// at half a cycle of the carrier.
double deepest_autocorrelation(const Image& frames, std::size_t stride) {
  const std::span all(frames.row<float>(0), frames.row<float>(frames.height()));
  const auto mean_of = [&](std::size_t lag, const auto& term) {
    double sum = 0;
    for (std::size_t i = 0; i + lag < all.size(); i += 7) sum += term(all[i], all[i + lag]);
    return 7 * sum / static_cast<double>(all.size());
  };
  const double mean = mean_of(0, [](double value, double /*same*/) { return value; });
  const auto product = [mean](double a, double b) { return (a - mean) * (b - mean); };
  const double variance = mean_of(0, product);
  double deepest = 0;
  for (std::size_t lag = 1; lag <= 16; ++lag)
    deepest = std::min(deepest, mean_of(lag * stride, product) / variance);
  return deepest;
}

std::array<RfFrames, 2> read_pair(const ElastographyFlags& flags) {
  if (flags.demo) {
    const auto [before, after] = simulate({});
    const std::vector<std::size_t> sizes{1U * before.height(), 1U * before.width()};
    return {{{sizes, before}, {sizes, after}}};
  }
  std::array pair{read_frames(flags.frames[0], flags.samples_first),
                  read_frames(flags.frames[1], flags.samples_first)};
  if (pair[0].sizes != pair[1].sizes) {
    throw InputError(fmt::format("{}: its shape is ({}), but that of {} is ({})", flags.frames[1],
                                 fmt::join(pair[1].sizes, ", "), flags.frames[0],
                                 fmt::join(pair[0].sizes, ", ")));
  }
  if (const Image& values = pair[0].values; deepest_autocorrelation(values, values.width()) <
                                            std::min(2 * deepest_autocorrelation(values, 1), -0.25)) {
    throw InputError(
        fmt::format("{}: its echoes oscillate across the lines, not along them; {} --samples-first",
                    flags.frames[0], flags.samples_first ? "leave out" : "add"));
  }
  return pair;
}

struct ChannelStrain {
  double share = 0;  ///< Of the windows that have a strain.
  float median = 0;
};

ChannelStrain summarise(std::span<const float> strains, const float* correlations, float least_correlation) {
  std::vector<float> trusted;
  for (std::size_t i = 0; i < strains.size(); ++i) {
    if (strains[i] != 0 && correlations[i] >= least_correlation) trusted.push_back(strains[i]);
  }
  std::ranges::sort(trusted);
  return {static_cast<double>(trusted.size()) / static_cast<double>(strains.size()),
          trusted.empty() ? 0 : trusted[trusted.size() / 2]};
}

void require_correlation(std::span<const ChannelStrain> channels, const ElastographyFlags& flags) {
  const double best = std::ranges::max(channels, {}, &ChannelStrain::share).share;
  if (best >= least_share) return;
  throw NoAnswerError(fmt::format(
      "{}: only {:.0f}% of the windows correlate, so there is no strain to show. The frames "
      "may be too far apart or out of plane; see also --search",
      flags.demo ? "the demo" : fmt::format("{}", fmt::join(flags.frames, " and ")), std::floor(100 * best)));
}

void save_array(const fs::path& path, std::vector<std::size_t> sizes, const Image& values) {
  sizes.back() = values.width();
  write_npy(path, values, sizes);
}

/// Rearranges a column of square pictures, one per channel, into rows of up to four.
Image tiled(const Image& column, int side) {
  const int count = column.height() / side;
  const int across = std::min(count, 4);
  Image sheet({across * side, (count + across - 1) / across * side, 3});
  std::fill(sheet.row(0), sheet.row(sheet.height()), 0);
  for (int y = 0; y < column.height(); ++y)
    std::copy_n(column.row(y), 3 * side,
                sheet.row(y / side / across * side + y % side) + y / side % across * 3 * side);
  return sheet;
}

}  // namespace

void run_elastography(const CommonFlags& common, const ElastographyFlags& flags) {
  if (flags.frames.empty() && !flags.demo)
    throw InputError("name the frames before and after compression, or use --demo");
  const std::vector<fs::path> inputs(flags.frames.begin(), flags.frames.end());
  const std::string output = flags.output.empty() ? "elastography.png" : flags.output;
  require_writable_image(output);
  Outputs outputs;
  (flags.output.empty() ? outputs.derived : outputs.named).emplace_back(output);
  if (!flags.save.empty()) {
    make_folder(flags.save);
    for (const char* name : array_names) outputs.derived.push_back(fs::path(flags.save) / name);
  }
  claim_outputs(common, inputs, outputs);
  StageTimer stages;
  stages.begin("read", 0);
  std::future<Stream> opening = start_opening(common);
  const auto [before, after] = read_pair(flags);
  stages.begin("start_device", 0);
  Stream stream = opening.get();

  stages.begin("strain", 0);
  ElastographyOptions options = flags.options;
  options.channels = before.sizes.size() == 3 ? static_cast<int>(before.sizes[0]) : 1;
  const Elastogram found =
      elastography(stream, upload(stream, before.values), upload(stream, after.values), options);
  const Image strain = to_host(stream, found.strain);
  const Image correlation = to_host(stream, found.correlation);
  const std::size_t windows = std::size_t{1} * strain.width() * strain.height() / options.channels;
  std::vector<ChannelStrain> channels;
  for (int i = 0; i < options.channels; ++i) {
    channels.push_back(summarise({strain.row<float>(0) + i * windows, windows},
                                 correlation.row<float>(0) + i * windows, options.least_correlation));
  }
  require_correlation(channels, flags);
  Json medians = Json::array();
  float strongest = 0;
  for (const auto& [own_share, own_median] : channels) {
    const bool is_tracked = own_share >= least_share;
    medians.push_back(is_tracked ? Json(own_median) : Json());
    if (!is_tracked)
      warn({"untracked_channel", fmt::format("channel {}: its frames do not correlate", medians.size())});
    if (is_tracked && std::abs(own_median) > std::abs(strongest)) strongest = own_median;
  }
  const auto [share, median] = summarise({strain.row<float>(0), strain.row<float>(strain.height())},
                                         correlation.row<float>(0), options.least_correlation);
  if (std::abs(strongest) < least_strain)
    warn({"no_compression", "the tissue has hardly moved between the frames"});
  const bool stretches = strongest < -least_strain;
  const float usual = std::clamp(1.5F * std::abs(strongest), 10 * least_strain, 1.0F);
  const float largest =
      (stretches ? -1.0F : 1.0F) * (flags.largest_strain > 0 ? flags.largest_strain : usual);
  if (stretches) warn({"negative_strain", "the tissue stretches; are the frames in the wrong order?"});

  stages.begin("write", 0);
  write_image(
      output,
      tiled(to_host(stream, draw_elastogram(stream, found, options, {flags.size, flags.size}, largest)),
            flags.size));
  const std::array arrays{found.b_mode, found.displacement, found.correlation, found.strain, found.lateral};
  for (std::size_t i = 0; i < arrays.size() && !flags.save.empty(); ++i)
    save_array(fs::path(flags.save) / array_names[i], before.sizes, to_host(stream, arrays[i]));
  say("{}: the median strain is {:.3f}%, where {:.0f}% of the windows correlate; red is {:.3f}%\n", output,
      100 * median, 100 * share, 100 * largest);
  write_report(common, stream.device(), stages.finish(),
               {{"output", output},
                {"channels", options.channels},
                {"median_strain", median},
                {"channel_strains", medians},
                {"correlated_share", share},
                {"largest_strain", largest}});
}

}  // namespace pixmoor::cli
