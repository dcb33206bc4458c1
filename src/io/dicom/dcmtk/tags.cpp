// Lists a file's attributes for people, and its acquisition's parameters for programs. Both name what is safe
// to show, since no list of what identifies a patient is ever complete.
#include <dcmtk/dcmdata/dcsequen.h>

#include <regex>
#include <set>

#include "base/text.h"
#include "io/dicom/dcmtk/readers.h"

namespace pixmoor::dicom {
namespace {

/// Operators sometimes type the patient's name, a number of theirs or a date into a description. A doubtful
/// one counts as naming them.
bool names_patient(Attributes main, const std::string& text) {
  const auto words_of = [](const std::string& all) {
    std::string lower = lowercase(all);
    std::ranges::replace_if(lower, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; }, ' ');
    return split_values(lower, ' ');
  };
  const auto is_foreign = [](unsigned char c) { return c >= 0x80 || c == '\x1B'; };
  // Only ASCII is lowered here, so with other letters in both texts a match cannot be ruled out.
  const std::string name = main.text(DCM_PatientName);
  if (std::ranges::any_of(text, is_foreign) && std::ranges::any_of(name, is_foreign)) return true;
  static const std::regex number_or_date(R"(\d{6}|\d\d[-./]\d\d?[-./]\d\d)");
  if (std::regex_search(text, number_or_date)) return true;
  std::vector<std::string> parts = words_of(name);
  for (const DcmTagKey& tag : {DCM_PatientID, DCM_AccessionNumber})
    parts.push_back(lowercase(main.text(tag)));
  return std::ranges::any_of(
      parts, [lower = lowercase(text), words = words_of(text)](const std::string& part) {
        return part.size() > 2 ? lower.find(part) != std::string::npos
                               : part.size() == 2 && std::ranges::count(words, part) > 0;
      });
}

bool is_safe(Attributes main, const DcmTag& tag, const std::string& value) {
  static const std::set<DcmTagKey> technical_text{DCM_Manufacturer,
                                                  DCM_ManufacturerModelName,
                                                  DCM_SoftwareVersions,
                                                  DCM_SequenceName,
                                                  DCM_PulseSequenceName,
                                                  DCM_ConvolutionKernel,
                                                  DCM_FilterType,
                                                  DCM_ReceiveCoilName,
                                                  DCM_TransmitCoilName,
                                                  DCM_ImagedNucleus,
                                                  DCM_ReconstructionMethod,
                                                  DCM_Radiopharmaceutical,
                                                  DCM_RescaleType,
                                                  DCM_StackID,
                                                  DCM_CodeValue,
                                                  DCM_CodingSchemeDesignator,
                                                  DCM_CodeMeaning,
                                                  DCM_LUTLabel,
                                                  DCM_SOPClassUID};
  if (tag.isPrivate()) return tag.isPrivateReservation();
  if (technical_text.contains(tag)) return true;
  if (tag == DCM_SeriesDescription || tag == DCM_ProtocolName || tag == DCM_SegmentLabel)
    return !names_patient(main, value);
  constexpr std::array numbers_and_codes{EVR_AT, EVR_CS, EVR_DS, EVR_FD, EVR_FL, EVR_IS,
                                         EVR_SL, EVR_SS, EVR_TM, EVR_UL, EVR_US};
  return std::ranges::count(numbers_and_codes, tag.getVR().getValidEVR()) > 0 && tag != DCM_PatientBirthTime;
}

void list_tags(Attributes main, DcmItem& item, int depth, bool identify_patient,
               std::vector<DicomTag>& tags) {
  constexpr Uint32 longest_value = 4096;
  for (DcmObject* next = nullptr; (next = item.nextInContainer(next)) != nullptr;) {
    DcmTag tag = next->getTag();
    const std::string number = fmt::format("{:04X},{:04X}", tag.getGroup(), tag.getElement());
    tags.push_back({depth, number, tag.isPrivate() ? "Private" : tag.getTagName(), {}});
    if (next->ident() == EVR_SQ) {
      int count = 0;
      for (DcmObject* inner = nullptr; (inner = next->nextInContainer(inner)) != nullptr;) {
        tags.push_back({depth + 1, {}, fmt::format("Item {}", ++count), {}});
        list_tags(main, dynamic_cast<DcmItem&>(*inner), depth + 1, identify_patient, tags);
      }
      continue;
    }
    const DcmEVR type = tag.getVR().getValidEVR();
    if (type == EVR_OB || type == EVR_OW || type == EVR_UN || next->getLengthField() > longest_value) {
      const bool has_length = next->getLengthField() != DCM_UndefinedLength;
      tags.back().value = has_length ? fmt::format("({} bytes)", next->getLengthField()) : "(compressed)";
      continue;
    }
    const std::string value = Attributes(&item).text(tag);
    tags.back().value =
        identify_patient || value.empty() || is_safe(main, tag, value) ? readable(main, value) : "(hidden)";
  }
}

/// The first item that has the attribute, at the top level or in a functional group.
Attributes holder_of(const FunctionalGroups& groups, const DcmTagKey& tag) {
  for (const DcmTagKey& group :
       {DCM_MRTimingAndRelatedParametersSequence, DCM_MRFOVGeometrySequence, DCM_MRImagingModifierSequence,
        DCM_PixelMeasuresSequence, DCM_CTXRayDetailsSequence, DCM_CTReconstructionSequence}) {
    if (groups[group].element(tag) != nullptr) return groups[group];
  }
  return groups.main;
}

/// Siemens says in which sense the phase was encoded, which is what distortion correction needs.
void add_phase_encoding(Attributes main, Parameters& parameters) {
  const std::string axis = main.text(DCM_InPlanePhaseEncodingDirection);
  const std::vector<double> is_positive = read_csa(main)["PhaseEncodingDirectionPositive"];
  if (axis.empty() || is_positive.empty()) return;
  parameters["PhaseEncodingDirection"] =
      std::string(axis == "ROW" ? "i" : "j") + (is_positive[0] != 0 ? "" : "-");
}

}  // namespace

std::vector<DicomTag> read_tags(const Source& source, bool identify_patient) {
  Dataset dataset(source);
  std::vector<DicomTag> tags;
  list_tags(dataset.whole(), dataset.main, 0, identify_patient, tags);
  return tags;
}

Parameters read_parameters(const Source& source) {
  Dataset dataset(source);
  const Attributes main(dataset.whole());
  const FunctionalGroups groups = functional_groups(main)[0];
  Parameters parameters;
  for (const auto& [name, tag] : {std::pair{"Manufacturer", DCM_Manufacturer},
                                  {"ManufacturersModelName", DCM_ManufacturerModelName},
                                  {"SoftwareVersions", DCM_SoftwareVersions},
                                  {"SeriesDescription", DCM_SeriesDescription},
                                  {"ProtocolName", DCM_ProtocolName},
                                  {"BodyPart", DCM_BodyPartExamined},
                                  {"PatientPosition", DCM_PatientPosition},
                                  {"MRAcquisitionType", DCM_MRAcquisitionType},
                                  {"ScanningSequence", DCM_ScanningSequence},
                                  {"SequenceVariant", DCM_SequenceVariant},
                                  {"SequenceName", DCM_SequenceName},
                                  {"PulseSequenceName", DCM_PulseSequenceName},
                                  {"InPlanePhaseEncodingDirectionDICOM", DCM_InPlanePhaseEncodingDirection},
                                  {"ConvolutionKernel", DCM_ConvolutionKernel},
                                  {"DecayCorrection", DCM_DecayCorrection}}) {
    const std::string text = holder_of(groups, tag).text(tag);
    if (!text.empty() && is_safe(main, tag, text)) parameters[name] = readable(main, text);
  }
  for (const auto& [name, tag] : {std::pair{"MagneticFieldStrength", DCM_MagneticFieldStrength},
                                  {"FlipAngle", DCM_FlipAngle},
                                  {"SliceThickness", DCM_SliceThickness},
                                  {"SpacingBetweenSlices", DCM_SpacingBetweenSlices},
                                  {"PixelBandwidth", DCM_PixelBandwidth},
                                  {"EchoTrainLength", DCM_EchoTrainLength},
                                  {"KVP", DCM_KVP}}) {
    if (const std::vector<double> numbers = holder_of(groups, tag).numbers(tag); !numbers.empty())
      parameters[name] = numbers[0];
  }
  if (const std::string type = main.text(DCM_ImageType); !type.empty())
    parameters["ImageType"] = split_values(readable(main, type));
  add_phase_encoding(main, parameters);
  return parameters;
}

}  // namespace pixmoor::dicom
