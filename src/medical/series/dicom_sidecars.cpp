// The texts that go beside a NIfTI file: BIDS's JSON, and FSL's tables of b-values and gradients.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "medical/series/dicom_frames.h"

namespace pixmoor {
namespace {

/// Keeps what every file system and shell takes, with one underscore for each run of the rest.
std::string file_name_of(const std::string& text) {
  constexpr std::size_t longest = 120;
  std::string name;
  for (const char c : text.substr(0, longest)) {
    const bool is_kept = (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    if (is_kept || (!name.empty() && name.back() != '_')) name += is_kept ? c : '_';
  }
  return name.erase(name.find_last_not_of('_') + 1);
}

/// FSL takes gradients along the axes of the voxels, but with x reversed if those axes are right-handed, as
/// ours always are.
void write_diffusion(const DicomSeries& series, Sidecars& sidecars) {
  const VolumeLayout& layout = series.time_points[0].layout;
  const auto line_of = [&](const auto& value_of) {
    std::vector<double> values;
    for (const TimePoint& time : series.time_points)
      values.push_back(std::round(value_of(time.diffusion.value_or(Diffusion())) * 1e6) / 1e6 + 0.0);
    return fmt::format("{:g}\n", fmt::join(values, " "));
  };
  sidecars.bval = line_of([](const Diffusion& diffusion) { return diffusion.b_value; });
  for (const Vector3 axis :
       {normalized(layout.column_step) * -1, normalized(layout.row_step), layout.normal()})
    sidecars.bvec += line_of([&](const Diffusion& diffusion) { return dot(diffusion.gradient, axis); });
}

}  // namespace

Sidecars sidecars_of(const DicomSeries& series) {
  const dicom::Frames& slices = dicom::frames_of(series, 0);
  const dicom::Frame& frame = slices[0].frame();
  nlohmann::ordered_json json{{"ConversionSoftware", "pixmoor"}, {"SidecarVersion", 1}};
  if (!series.modality.empty()) json["Modality"] = series.modality;
  json["SeriesNumber"] = series.number;
  json["SeriesChecksum"] = series.identifier;
  if (const dicom::File& file = *slices[0].file; file.is_dicom()) {
    for (const auto& [name, value] : dicom::ask(&dicom::Module::read_parameters, file.source))
      std::visit([&, &key = name](const auto& own) { json[key] = own; }, value);
  }
  if (!series.part.empty()) json["SeriesPart"] = series.part;
  if (!series.unit.empty()) json["Units"] = series.unit;
  // Rounding to nanoseconds keeps the division from adding digits.
  const auto seconds = [](double milliseconds) { return std::round(milliseconds * 1e6) / 1e9; };
  for (const auto& [name, milliseconds] : {std::pair{"RepetitionTime", series.repetition_ms},
                                           {"EchoTime", frame.echo_ms},
                                           {"InversionTime", frame.inversion_ms}}) {
    if (milliseconds > 0) json[name] = seconds(milliseconds);
  }
  for (const dicom::FrameOfFile& one : slices) {
    if (frame.slice_ms) json["SliceTiming"].push_back(seconds(one.frame().slice_ms.value_or(0)));
  }
  Sidecars sidecars;
  const std::string description =
      json.value("SeriesDescription", json.value("ProtocolName", series.modality));
  sidecars.name = file_name_of(fmt::format("{} {} {}", series.number, description, series.part));
  sidecars.json = json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
  if (series.time_points[0].diffusion) write_diffusion(series, sidecars);
  return sidecars;
}

}  // namespace pixmoor
