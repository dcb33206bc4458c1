// Reads how a frame's stored values become values in a unit (the rescale, dose scaling or a real-world value
// mapping), and the window that shows them.
#include "io/dicom/dcmtk/readers.h"

namespace pixmoor::dicom {
namespace {

/// The usual spelling of a unit that DICOM gives as a defined term or a UCUM code.
std::string unit_named(Attributes main, const std::string& code) {
  static const std::map<std::string, std::string> names{{"US", ""},
                                                        {"NONE", ""},
                                                        {"1", ""},
                                                        {"no units", ""},
                                                        {"normalized", ""},
                                                        {"Normalized", ""},
                                                        {"P-VALUES", ""},
                                                        {"[hnsf'U]", "HU"},
                                                        {"GY", "Gy"},
                                                        {"RELATIVE", "relative"},
                                                        {"MGML", "mg/ml"},
                                                        {"PCT", "%"},
                                                        {"BQML", "Bq/ml"},
                                                        {"CNTS", "counts"},
                                                        {"{counts}", "counts"},
                                                        {"CPS", "counts/s"},
                                                        {"{counts}/s", "counts/s"},
                                                        {"1CM", "1/cm"},
                                                        {"CM2ML", "SUVbsa"},
                                                        {"GML", "SUVbw"}};
  if (const auto found = names.find(code); found != names.end()) return found->second;
  // Such as "g/ml{SUVbw}" or "{SUVlbm(James128)}g/ml".
  const std::size_t suv = code.find("{SUV");
  return readable(main,
                  suv == std::string::npos ? code : code.substr(suv + 1, code.find('}', suv) - suv - 1));
}

std::string unit_of_rescale(Attributes main, Attributes rescale, const std::string& modality) {
  if (modality == "PT" && !main.text(DCM_Units).empty()) {
    static const std::map<std::string, std::string> by_suv_type{{"BSA", "SUVbsa"},
                                                                {"IBW", "SUVibw"},
                                                                {"LBM", "SUVlbm"},
                                                                {"LBMJAMES128", "SUVlbm(James128)"},
                                                                {"LBMJANMA", "SUVlbm(Janma)"}};
    const auto suv = by_suv_type.find(main.text(DCM_SUVType));
    if (main.text(DCM_Units) == "GML" && suv != by_suv_type.end()) return suv->second;
    return unit_named(main, main.text(DCM_Units));
  }
  const std::string type = rescale.text(DCM_RescaleType);
  // CT leaves the type out for Hounsfield units (PS3.3 C.8.2.1). A localiser is a projection, and has none.
  const bool is_hounsfield = type.empty() && modality == "CT" &&
                             !rescale.text(DCM_RescaleIntercept).empty() &&
                             !main.lists(DCM_ImageType, "LOCALIZER");
  return is_hounsfield ? "HU" : unit_named(main, type);
}

void read_window(Attributes voi, Frame& frame) {
  const std::vector<double> centres = voi.numbers(DCM_WindowCenter);
  const double width = voi.number(DCM_WindowWidth);
  if (centres.empty() || width < 1e-30 || width + std::abs(centres[0]) > 1e30) return;
  const std::string function = voi.text(DCM_VOILUTFunction);
  frame.window = {centres[0], width,
                  function == "SIGMOID"        ? WindowFunction::sigmoid
                  : function == "LINEAR_EXACT" ? WindowFunction::linear_exact
                                               : WindowFunction::linear};
}

/// Gives the frame another line from stored values to values. Its window goes on showing the same picture.
void replace_rescale(Frame& frame, double slope, double intercept) {
  const double factor = slope / frame.slice.slope;
  const double shift = intercept - frame.slice.intercept * factor;
  frame.slice.slope = slope;
  frame.slice.intercept = intercept;
  if (std::abs(factor - 1) < 1e-6 && std::abs(shift) < 1e-6 * std::abs(slope)) return;
  frame.voi_lut = nullptr;
  if (frame.window) frame.window = scaled_window(*frame.window, factor, shift);
}

RealWorldMap::Piece read_piece(Attributes item, const PixelForm& form) {
  const auto limit = [&](const DcmTagKey& whole, const DcmTagKey& real, double otherwise) {
    const std::vector<std::uint16_t> words = item.words(whole);
    if (words.size() != 1) return item.number(real, otherwise);
    return form.is_signed ? 1.0 * static_cast<std::int16_t>(words[0]) : 1.0 * words[0];
  };
  RealWorldMap::Piece piece{
      {limit(DCM_RealWorldValueFirstValueMapped, DCM_DoubleFloatRealWorldValueFirstValueMapped, -INFINITY),
       limit(DCM_RealWorldValueLastValueMapped, DCM_DoubleFloatRealWorldValueLastValueMapped, INFINITY)},
      item.number(DCM_RealWorldValueSlope),
      item.number(DCM_RealWorldValueIntercept),
      item.numbers(DCM_RealWorldValueLUTData)};
  if (!piece.table.empty() &&
      !(piece.stored.high - piece.stored.low < static_cast<double>(piece.table.size())))
    fail<InputError>("its RealWorldValueLUTData has too few entries for the values that it maps");
  if (std::abs(piece.slope) + std::abs(piece.intercept) > 1e30)
    fail<InputError>("its real-world value mapping is out of range");
  return piece;
}

/// A file may map its values to several quantities. The first is taken, with all its pieces.
void read_real_world_mapping(const FunctionalGroups& groups, const PixelForm& form, const Frame* first,
                             Frame& frame) {
  const std::vector<Attributes> items = groups.items(DCM_RealWorldValueMappingSequence);
  const auto code_of = [](Attributes item) {
    const Attributes unit = item.first(DCM_MeasurementUnitsCodeSequence);
    const bool is_ucum =
        unit.text(DCM_CodingSchemeDesignator) == "UCUM" || unit.text(DCM_CodeMeaning).empty();
    return unit.text(is_ucum ? DCM_CodeValue : DCM_CodeMeaning);
  };
  if (items.empty()) return;
  const bool is_shared = first != nullptr && !groups.own.first(DCM_RealWorldValueMappingSequence);
  std::shared_ptr<const RealWorldMap> map = is_shared ? first->real_world_map : nullptr;
  if (!map) {
    RealWorldMap read;
    for (const Attributes& item : items) {
      if (code_of(item) != code_of(items[0])) continue;
      RealWorldMap::Piece piece = read_piece(item, form);
      const bool is_new = read.pieces.empty() || piece.stored != read.pieces[0].stored;
      if (is_new && (piece.slope != 0 || !piece.table.empty())) read.pieces.push_back(std::move(piece));
    }
    if (read.pieces.empty()) return;
    map = std::make_shared<RealWorldMap>(std::move(read));
  }
  // A mapping that names no unit and repeats the rescale leaves the rescale's unit as it is.
  const RealWorldMap::Piece& piece = map->pieces[0];
  const std::string unit = unit_named(groups.main, code_of(items[0]));
  if (!unit.empty() || !(std::abs(piece.slope / frame.slice.slope - 1) < 1e-4)) frame.unit = unit;
  if (map->pieces.size() == 1 && piece.table.empty())
    return replace_rescale(frame, piece.slope, piece.intercept);
  frame.real_world_map = map;
  frame.slice.slope = 1;
  frame.slice.intercept = 0;
  frame.window.reset();
  frame.voi_lut = nullptr;
}

}  // namespace

void read_value_transforms(const FunctionalGroups& groups, const Header& header, const Frame* first,
                           Frame& frame) {
  const PixelForm& form = header.form;
  const Attributes main = groups.main;
  const bool is_rescaled = !form.modality_lut && !form.palette && form.samples == 1;
  if (is_rescaled) {
    const Attributes rescale = groups[DCM_PixelValueTransformationSequence];
    for (const double slope : rescale.exactly(1, DCM_RescaleSlope)) frame.slice.slope = slope;
    for (const double intercept : rescale.exactly(1, DCM_RescaleIntercept)) frame.slice.intercept = intercept;
    frame.unit = unit_of_rescale(main, rescale, header.modality);
  } else if (form.modality_lut) {
    frame.unit = unit_named(main, main.first(DCM_ModalityLUTSequence).text(DCM_ModalityLUTType));
  }
  const Attributes voi = groups[DCM_FrameVOILUTSequence];
  read_window(voi, frame);
  const bool can_be_negative = (form.is_signed && !form.modality_lut) || frame.slice.intercept < 0;
  frame.voi_lut = first != nullptr && !groups.own.first(DCM_FrameVOILUTSequence)
                      ? first->voi_lut
                      : read_lut(voi.first(DCM_VOILUTSequence), can_be_negative);
  if (!is_rescaled) return;
  for (const double scaling : main.exactly(1, DCM_DoseGridScaling)) {
    replace_rescale(frame, scaling, 0);
    frame.unit = unit_named(main, main.text(DCM_DoseUnits));
  }
  read_real_world_mapping(groups, form, first, frame);
}

}  // namespace pixmoor::dicom
