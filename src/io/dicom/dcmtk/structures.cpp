// Reads the names and colours of a segmentation's segments (PS3.3 C.8.20), and the contours of an RT
// structure set (C.8.8.5 and C.8.8.6).
#include "io/dicom/dcmtk/readers.h"

namespace pixmoor::dicom {
namespace {

using Rgb = std::array<std::uint8_t, 3>;

std::uint8_t to_byte(double level) {
  return static_cast<std::uint8_t>(std::lround(std::clamp(level, 0.0, 255.0)));
}

/// Converts CIELAB, scaled to 16 bits as in PS3.3 C.10.7.1.1, to sRGB. White stays white, as in the programs
/// that write these colours.
Rgb srgb_of(const std::vector<double>& scaled) {
  const double y = (scaled[0] * 100 / 65535 + 16) / 116;
  const auto linear = [](double f) { return f > 6.0 / 29 ? f * f * f : (f - 4.0 / 29) * 108 / 841; };
  const Vector3 xyz{0.95047 * linear(y + (scaled[1] / 257 - 128) / 500), linear(y),
                    1.08883 * linear(y - (scaled[2] / 257 - 128) / 200)};
  const auto channel = [&](Vector3 weights) {
    const double light = dot(weights, xyz);
    return to_byte(255 * (light > 0.0031308 ? 1.055 * std::pow(light, 1 / 2.4) - 0.055 : 12.92 * light));
  };
  return {channel({3.2406, -1.5372, -0.4986}), channel({-0.9689, 1.8758, 0.0415}),
          channel({0.0557, -0.2040, 1.0570})};
}

/// A contour of over 64 KiB is saved with the VR UN, since DS cannot hold it. DCMTK converts it back.
std::vector<Vector3> points_of(Attributes contour) {
  const std::vector<double> numbers = contour.numbers(DCM_ContourData);
  std::vector<Vector3> points;
  for (std::size_t i = 0; i + 2 < numbers.size(); i += 3) points.push_back(vector_at(numbers, i));
  const auto is_wild = [](Vector3 point) { return length(point) > 1e9; };
  if (numbers.size() % 3 != 0 || (numbers.empty() && !contour.text(DCM_ContourData).empty()) ||
      std::ranges::any_of(points, is_wild)) {
    fail<InputError>("its ContourData is not a list of points");
  }
  return points;
}

}  // namespace

void read_segment_styles(Attributes main, Header& header) {
  for (const Attributes& segment : main.items(DCM_SegmentSequence)) {
    SegmentStyle& style = header.segment_styles[{0, segment.whole(DCM_SegmentNumber)}];
    style.name = readable(main, segment.text(DCM_SegmentLabel));
    if (const std::vector<double> lab = segment.numbers(DCM_RecommendedDisplayCIELabValue); lab.size() == 3)
      style.colour = srgb_of(lab);
  }
  if (main.text(DCM_SegmentationType) == "FRACTIONAL")
    header.least_in_segment = std::max(main.number(DCM_MaximumFractionalValue, 255) / 2, 0.5);
}

std::vector<Structure> read_structures(const Source& source) {
  Dataset dataset(source);
  const Attributes main(dataset.whole());
  std::map<int, std::string> names;
  for (const Attributes& roi : main.items(DCM_StructureSetROISequence))
    names[roi.whole(DCM_ROINumber)] = readable(main, roi.text(DCM_ROIName));
  std::vector<Structure> structures;
  for (const Attributes& roi : main.items(DCM_ROIContourSequence)) {
    Structure structure{{names[roi.whole(DCM_ReferencedROINumber)], {}}, {}, {}};
    if (const std::vector<double> rgb = roi.numbers(DCM_ROIDisplayColor); rgb.size() == 3)
      structure.style.colour = {to_byte(rgb[0]), to_byte(rgb[1]), to_byte(rgb[2])};
    for (const Attributes& contour : roi.items(DCM_ContourSequence)) {
      structure.image_uid = contour.first(DCM_ContourImageSequence).text(DCM_ReferencedSOPInstanceUID);
      // Points and open lines enclose nothing.
      if (contour.text(DCM_ContourGeometricType).starts_with("CLOSED"))
        structure.contours.push_back(points_of(contour));
    }
    if (!structure.contours.empty()) structures.push_back(std::move(structure));
  }
  return structures;
}

}  // namespace pixmoor::dicom
