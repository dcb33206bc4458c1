#include "cli/dicom/dicom_choice.h"

#include <fmt/format.h>

#include <charconv>
#include <cstring>

#include "cli/opening.h"
#include "cli/outputs.h"

namespace pixmoor::cli {
namespace {

bool is_ct(const DicomSeries& series) { return series.modality == "CT" || series.unit == "HU"; }

}  // namespace

DisplayOptions windowed(Stream& stream, const Volume& volume, const TimePoint& time, std::string_view flag,
                        const std::string& text) {
  DisplayOptions display = time.display;
  const bool keeps_own = time.has_window || volume.voxels().channels() > 1;
  if (text.empty() && keeps_own) return display;
  display.lut.clear();
  if (text.empty() || text == "auto") {
    fit_window(stream, volume, display.window);
  } else if (std::isalpha(static_cast<unsigned char>(text[0])) != 0) {
    display.window = window_preset(text);
  } else {
    const std::vector<double> numbers = parse_numbers(flag, text, 2);
    if (numbers[1] <= 0) throw InputError(fmt::format("{} {}: the width must be more than 0", flag, text));
    const bool has_function = time.has_window && time.display.lut.empty();
    display.window = {numbers[0], numbers[1],
                      has_function ? display.window.function : WindowFunction::linear};
  }
  return display;
}

std::string summary_of(const DicomSeries& series) {
  const VolumeLayout& layout = series.time_points[0].layout;
  std::string text =
      fmt::format("{} {}", series.modality.empty() ? "series" : series.modality, series.number);
  if (!series.description.empty()) text += fmt::format(" \"{}\"", series.description);
  if (!series.part.empty()) text += fmt::format(" ({})", series.part);
  text += fmt::format(": {}x{}x{}", layout.columns, layout.rows, layout.slices.size());
  if (series.time_points.size() > 1) text += fmt::format(", {} time points", series.time_points.size());
  return series.patient.empty() ? text : text + ", " + series.patient;
}

void warn_of_series(const DicomSeries& series, const VolumeFlags& flags) {
  for (const std::string& warning : series.warnings)
    warn({"dicom_series", fmt::format("{}: {}", flags.path, warning)});
}

std::size_t choose_series(const std::vector<DicomSeries>& found, const VolumeFlags& flags) {
  if (flags.series > std::ssize(found)) {
    throw InputError(fmt::format("--series {}: {} has {} series", flags.series, flags.path, found.size()));
  }
  const std::size_t chosen = std::max(flags.series, 1) - 1;
  if (!found[chosen].problem.empty()) throw InputError(found[chosen].problem);
  if (found.size() > 1 && flags.series == 0) {
    std::string list;
    for (std::size_t i = 0; i < found.size(); ++i)
      list += fmt::format("\n  {}  {}", i + 1, summary_of(found[i]));
    warn({"several_series", fmt::format("{} has {} series; taking 1 (choose with --series):{}", flags.path,
                                        found.size(), list)});
  }
  warn_of_series(found[chosen], flags);
  return chosen;
}

DicomSeries in_chosen_units(const DicomSeries& series, const VolumeFlags& flags) {
  const bool is_for_overlay = !flags.overlay.empty() && series.modality != "PT";
  return flags.units.empty() || is_for_overlay ? series : in_suv(series);
}

Json unit_for_report(const DicomSeries& series) { return series.unit.empty() ? Json() : Json(series.unit); }

Json to_json(const std::vector<Quantity>& quantities) {
  Json listed = Json::array();
  for (const auto& [value, unit] : quantities) listed.push_back({{"value", value}, {"unit", unit}});
  return listed;
}

void claim_dicom_outputs(const CommonFlags& common, const std::vector<DicomSeries>& found,
                         const std::string& output) {
  claim_outputs(common, searched_files(found[0]), {{output}});
}

Device host_device(const CommonFlags& common) {
  return Device::open(device_name(common) == "auto" ? "cpu" : device_name(common));
}

int choose_time_point(const DicomSeries& series, const VolumeFlags& flags) {
  if (flags.time.empty()) return 0;
  const double time = parse_numbers("--time", flags.time, 1)[0];
  if (time < 1 || time > static_cast<double>(series.time_points.size()) || time != std::floor(time)) {
    throw InputError(
        fmt::format("--time {}: the series has time points 1 to {}", flags.time, series.time_points.size()));
  }
  return static_cast<int>(time) - 1;
}

std::vector<double> parse_numbers(std::string_view flag, const std::string& text, std::size_t count) {
  std::vector<double> numbers(count);
  const char* at = text.c_str();
  for (std::size_t i = 0; i < count; ++i) {
    at += std::strspn(at, " +");
    const auto [end, error] = std::from_chars(at, text.c_str() + text.size(), numbers[i]);
    at = end + std::strspn(end, " ");
    if (error != std::errc() || !(std::abs(numbers[i]) < 1e11) || *at++ != (i + 1 < count ? ',' : '\0')) {
      throw InputError(
          fmt::format("{} {}: expected {}", flag, text,
                      count == 1 ? "a number" : fmt::format("{} numbers with commas between them", count)));
    }
  }
  return numbers;
}

Vector3 parse_vector(std::string_view flag, const std::string& text) {
  const std::vector<double> numbers = parse_numbers(flag, text, 3);
  return {numbers[0], numbers[1], numbers[2]};
}

DisplayOptions choose_display(Stream& stream, const Volume& volume, const DicomSeries& series, int time_point,
                              const VolumeFlags& flags) {
  const TimePoint& time = series.time_points[time_point];
  const bool takes_preset = flags.window.empty() && !time.has_window && is_ct(series) && series.channels == 1;
  const DisplayOptions own =
      windowed(stream, volume, time, "--window", takes_preset ? "soft-tissue" : flags.window);
  DisplayOptions display = flags.display;
  display.window = own.window;
  display.window.function = flags.function.value_or(own.window.function);
  if (!flags.function) display.lut = own.lut;
  display.lut_start = own.lut_start;
  display.invert = own.invert != flags.display.invert;
  if (!flags.gsdf.empty()) display.gsdf = {flags.gsdf[0], flags.gsdf[1]};
  require_valid(display);
  return display;
}

TransferFunction choose_transfer(Stream& stream, const Volume& volume, const DicomSeries& series,
                                 const DisplayOptions& display, const VolumeFlags& flags) {
  if (!flags.transfer.empty()) return transfer_preset(flags.transfer);
  if (is_ct(series)) return transfer_preset("bone");
  if (!flags.window.empty()) return transfer_ramp(display.window);
  // The ramp comes from the volume's statistics. A file's own window often extends to a few bright voxels,
  // which would leave most of the body transparent.
  const Statistics all = statistics(stream, volume);
  return transfer_ramp(window_over({all.mean - all.deviation / 2, all.mean + 4 * all.deviation}));
}

}  // namespace pixmoor::cli
