// Reads the size of a frame's pixels, and where that size holds (PS3.3 10.7 and C.8.5.5).
#include "io/dicom/dcmtk/readers.h"

namespace pixmoor::dicom {
namespace {

using Pair = std::vector<double>;

bool is_usable(const Pair& pair) {
  return pair.size() == 2 && std::min(pair[0], pair[1]) > 1e-9 && std::max(pair[0], pair[1]) < 1e6;
}

Quantity region_axis(Attributes region, const DcmTagKey& units, const DcmTagKey& delta) {
  // The index is the standard's code. Its lengths are in centimetres.
  constexpr std::array names{"",     "%",   "dB",    "mm",  "s",     "Hz",     "dB/s",
                             "cm/s", "cm2", "cm2/s", "cm3", "cm3/s", "degrees"};
  constexpr int centimetres = 3;
  const int code = region.whole(units);
  const double step = std::abs(region.number(delta)) * (code == centimetres ? 10 : 1);
  if (code < 1 || code >= std::ssize(names) || !is_usable({step, step})) return {};
  return {step, names.at(code)};
}

Pair pixel_spacing(Attributes measures) {
  // Some programs add the spacing of the slices as a third value.
  Pair spacing = measures.numbers(DCM_PixelSpacing);
  if (spacing.size() != 3) return measures.exactly(2, DCM_PixelSpacing);
  spacing.pop_back();
  return spacing;
}

/// How much larger the patient is drawn on the detector, or 0 if the file does not say.
double magnification_of(const FunctionalGroups& groups) {
  const Attributes geometry = groups[DCM_XRayGeometrySequence];
  const double to_patient =
      geometry.number(DCM_DistanceSourceToPatient, geometry.number(DCM_DistanceSourceToIsocenter));
  for (const double factor : {geometry.number(DCM_EstimatedRadiographicMagnificationFactor),
                              geometry.number(DCM_DistanceSourceToDetector) / to_patient}) {
    if (factor >= 1 && factor < 100) return factor;
  }
  return 0;
}

std::pair<Pair, Scale> spacing_of(const FunctionalGroups& groups, const Header& header, bool has_position) {
  const Attributes main = groups.main;
  const Pair stated = pixel_spacing(groups[DCM_PixelMeasuresSequence]);
  if (is_usable(stated) && has_position) return {stated, Scale::patient};
  const Pair imager = groups[DCM_FramePixelDataPropertiesSequence].numbers(DCM_ImagerPixelSpacing);
  const Pair scanned = main.numbers(DCM_NominalScannedPixelSpacing);
  const Pair& physical = is_usable(imager) ? imager : scanned;
  constexpr std::array<std::string_view, 8> projections{"CR", "DX", "IO", "MG", "PX", "RF", "RG", "XA"};
  // A radiograph's PixelSpacing has been calibrated if the file says so, or if it is not the detector's.
  const bool is_calibrated =
      is_usable(stated) && (!main.text(DCM_PixelSpacingCalibrationType).empty() ||
                            (is_usable(physical) ? std::abs(stated[0] / physical[0] - 1) > 1e-3
                                                 : std::ranges::count(projections, header.modality) == 0));
  if (is_calibrated) return {stated, Scale::patient};
  if (const Pair& flat = is_usable(physical) ? physical : stated; is_usable(flat)) {
    const double factor = magnification_of(groups);
    if (factor == 0) return {flat, Scale::detector};
    return {{flat[0] / factor, flat[1] / factor}, Scale::patient};
  }
  for (const UltrasoundRegion& region : header.regions) {
    if (region.across.unit == "mm" && region.down.unit == "mm")
      return {{region.down.value, region.across.value}, Scale::patient};
  }
  const Pair aspect = main.numbers(DCM_PixelAspectRatio);
  return {{is_usable(aspect) ? aspect[0] / aspect[1] : 1, 1}, Scale::pixels};
}

}  // namespace

void read_ultrasound_regions(Attributes main, Header& header) {
  for (const Attributes& item : main.items(DCM_SequenceOfUltrasoundRegions)) {
    const UltrasoundRegion region{item.whole(DCM_RegionLocationMinX0),
                                  item.whole(DCM_RegionLocationMinY0),
                                  item.whole(DCM_RegionLocationMaxX1, main.whole(DCM_Columns) - 1),
                                  item.whole(DCM_RegionLocationMaxY1, main.whole(DCM_Rows) - 1),
                                  region_axis(item, DCM_PhysicalUnitsXDirection, DCM_PhysicalDeltaX),
                                  region_axis(item, DCM_PhysicalUnitsYDirection, DCM_PhysicalDeltaY)};
    if (region.right > 1.1 * header.form.columns || region.bottom > 1.1 * header.form.rows) {
      header.warnings.emplace_back(
          "its ultrasound regions do not fit it, as if it had been shrunk, so lengths are in pixels");
      header.regions.clear();
      return;
    }
    if (!region.across.unit.empty() || !region.down.unit.empty()) header.regions.push_back(region);
  }
}

void read_spacing(const FunctionalGroups& groups, const Header& header, Frame& frame) {
  const auto [spacing, scale] = spacing_of(groups, header, frame.has_position);
  frame.row_spacing = spacing[0];
  frame.column_spacing = spacing[1];
  frame.scale = scale;
  frame.is_sampled = header.modality == "RTDOSE";
  frame.thickness = groups[DCM_PixelMeasuresSequence].number(DCM_SliceThickness);
}

}  // namespace pixmoor::dicom
