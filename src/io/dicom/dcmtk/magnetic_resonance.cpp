// Reads what an MR frame measured: its component, its coil, its diffusion weighting and its vendor's
// counters. Images that are not enhanced keep most of this in private attributes.
#include <regex>

#include "base/text.h"
#include "io/dicom/dcmtk/private_tags.h"
#include "io/dicom/dcmtk/readers.h"

namespace pixmoor::dicom {
namespace {

enum class Vendor : std::uint8_t { other, canon, ge, philips, siemens, uih };

Vendor vendor_of(Attributes main) {
  const std::string name = lowercase(main.text(DCM_Manufacturer));
  for (const auto& [start, vendor] : {std::pair{"canon", Vendor::canon},
                                      {"toshiba", Vendor::canon},
                                      {"ge", Vendor::ge},
                                      {"philips", Vendor::philips},
                                      {"siemens", Vendor::siemens},
                                      {"uih", Vendor::uih}}) {
    if (name.starts_with(start)) return vendor;
  }
  return Vendor::other;
}

/// Philips repeats the attributes of its older images in a private group of each enhanced frame.
Attributes philips_attributes(const FunctionalGroups& groups) {
  const Attributes own = groups.own.first(groups.own.locate(philips::frame_attributes));
  return own ? own : groups.main;
}

std::optional<Diffusion> weighting(const std::vector<double>& b_value, const std::vector<double>& gradient) {
  if (b_value.empty() || b_value[0] < 0) return {};
  const Vector3 direction = gradient.size() == 3 && b_value[0] > 0 ? vector_at(gradient) : Vector3{};
  // Siemens marks a missing direction with parts beyond 1.
  const bool is_direction = length(direction) > 1e-3 && length(direction) < 1.5;
  return Diffusion{b_value[0], is_direction ? normalized(direction) : Vector3{}};
}

std::vector<double> gradient_in(Attributes item, const std::array<PrivateTag, 3>& parts) {
  std::vector<double> gradient;
  for (const PrivateTag& part : parts) gradient.push_back(item.number(item.locate(part)));
  return gradient;
}

/// Converts a gradient from the frequency, phase and slice axes, as GE and Canon give it, to the patient's.
Vector3 from_encoding_axes(Attributes main, const Frame& frame, Vector3 gradient) {
  if (main.text(DCM_InPlanePhaseEncodingDirection) == "ROW") gradient = {gradient.y, -gradient.x, gradient.z};
  const Vector3 normal = cross(frame.along_row, frame.along_column);
  const bool is_sagittal = std::abs(normal.x) > std::max(std::abs(normal.y), std::abs(normal.z));
  const bool is_coronal = !is_sagittal && std::abs(normal.y) > std::abs(normal.z);
  const Vector3 signs = is_sagittal ? Vector3{1, 1, -1} : is_coronal ? Vector3{-1, 1, 1} : Vector3{-1, -1, 1};
  return frame.along_row * (signs.x * gradient.x) + frame.along_column * (signs.y * gradient.y) +
         normal * (signs.z * gradient.z);
}

std::optional<Diffusion> ge_diffusion(Attributes main, const Frame& frame) {
  std::vector<double> b_value = main.numbers(main.locate(ge::b_value));
  if (b_value.empty() || main.text(DCM_ScanningSequence).find("EP") == std::string::npos) return {};
  // Some versions add 10^9. A series of several shells states its largest b-value, and shortens the gradient.
  b_value[0] = std::fmod(b_value[0], 1e9);
  const std::vector<double> gradient = gradient_in(main, {ge::gradient_x, ge::gradient_y, ge::gradient_z});
  const double share = dot(vector_at(gradient), vector_at(gradient));
  if (share > 1e-3 && share < 0.94) b_value[0] = std::round(b_value[0] * share);
  std::optional<Diffusion> found = weighting(b_value, gradient);
  if (found) found->gradient = from_encoding_axes(main, frame, found->gradient);
  return found;
}

/// Canon's older software writes a comment such as "b=1500(0.445,0.000,0.895)".
std::optional<Diffusion> canon_diffusion(Attributes main, const Frame& frame) {
  static const std::regex pattern(R"(b=([\d.]+) ?\(([-\d.]+),([-\d.]+),([-\d.]+)\))");
  const std::string comment = main.text(DCM_ImageComments).substr(0, 256);
  std::smatch parts;
  if (!std::regex_search(comment, parts, pattern)) return {};
  const auto number = [&](int i) { return parse_number(parts[i]).value_or(0); };
  std::optional<Diffusion> found = weighting({number(1)}, {number(3), number(2), number(4)});
  if (found) found->gradient = from_encoding_axes(main, frame, found->gradient);
  return found;
}

std::optional<Diffusion> siemens_diffusion(Attributes main) {
  // The CSA header is slow to read, so other images are passed over first.
  if (!main.lists(DCM_ImageType, "DIFFUSION") && main.text(DCM_SequenceName).find("_b") == std::string::npos)
    return {};
  if (std::map<std::string, std::vector<double>> csa = read_csa(main); !csa["B_value"].empty())
    return weighting(csa["B_value"], csa["DiffusionGradientDirection"]);
  return weighting(main.numbers(main.locate(siemens::b_value)), main.numbers(main.locate(siemens::gradient)));
}

std::optional<Diffusion> uih_diffusion(Attributes main, const Frame& frame) {
  std::optional<Diffusion> found =
      weighting(main.numbers(main.locate(uih::b_value)), main.numbers(main.locate(uih::gradient)));
  if (!found) return {};
  const auto [x, y, z] = found->gradient;
  found->gradient =
      frame.along_row * x + frame.along_column * y + cross(frame.along_row, frame.along_column) * z;
  return found;
}

std::optional<Diffusion> read_diffusion(const FunctionalGroups& groups, Vendor vendor, const Frame& frame) {
  const Attributes main = groups.main;
  const Attributes standard = groups[DCM_MRDiffusionSequence];
  const Attributes nested = standard.first(DCM_DiffusionGradientDirectionSequence);
  std::optional<Diffusion> found =
      weighting(standard.numbers(DCM_DiffusionBValue),
                (nested ? nested : standard).numbers(DCM_DiffusionGradientOrientation));
  if (found && found->gradient != Vector3{}) return found;
  std::optional<Diffusion> own;
  if (vendor == Vendor::ge) own = ge_diffusion(main, frame);
  if (vendor == Vendor::canon) own = canon_diffusion(main, frame);
  if (vendor == Vendor::siemens) own = siemens_diffusion(main);
  if (vendor == Vendor::uih) own = uih_diffusion(main, frame);
  if (vendor == Vendor::philips) {
    own = weighting(main.numbers(main.locate(philips::b_value)),
                    gradient_in(main, {philips::gradient_x, philips::gradient_y, philips::gradient_z}));
  }
  return own ? own : found;
}

std::string read_component(const FunctionalGroups& groups, Vendor vendor) {
  const Attributes main = groups.main;
  const std::string name = lowercase(groups[DCM_MRImageFrameTypeSequence].text(DCM_ComplexImageComponent));
  if (vendor != Vendor::ge) return readable(main, name);
  // A field map and its magnitude image differ only in the type of their raw data.
  const bool maps_field = main.text(main.locate(ge::sequence_name)).ends_with("b0map") ||
                          main.text(main.locate(ge::internal_sequence_name)) == "B0map";
  if (maps_field && main.whole(main.locate(ge::raw_data_type), -1) == 0) return "field map";
  constexpr std::array names{"magnitude", "phase", "real", "imaginary"};
  const int code = main.whole(main.locate(ge::component), -1);
  return code >= 0 && code < std::ssize(names) ? names.at(code) : readable(main, name);
}

/// GE's sequence epi_pepolar stores the volumes whose phase runs backwards upside down, and its attributes do
/// not say so. Its mode is 1 if that is all of them, 2 for the odd ones and 3 for the even.
void undo_reversed_rows(Attributes main, const Header& header, Frame& frame) {
  if (main.text(main.locate(ge::sequence_name)).find("epi_pepolar") == std::string::npos) return;
  const int mode = main.whole(main.locate(ge::polarity_mode));
  const int volume = (header.instance_number - 1) / std::max(main.whole(main.locate(ge::slice_count)), 1);
  if (mode != 1 && mode != 2 + volume % 2) return;
  frame.slice.origin = frame.slice.origin + frame.along_column * (frame.row_spacing * (header.form.rows - 1));
  frame.along_column = frame.along_column * -1;
}

std::string siemens_coil(const FunctionalGroups& groups) {
  const Attributes nested = groups.own.first(groups.own.locate(siemens::frame_attributes));
  const Attributes item = nested ? nested : groups.main;
  const std::string name = item.text(item.locate(siemens::frame_coil));
  return readable(groups.main, name.empty() ? item.text(item.locate(siemens::coil)) : name);
}

}  // namespace

void read_mr_frame(const FunctionalGroups& groups, const Header& header, Frame& frame) {
  const Attributes main = groups.main;
  const Vendor vendor = vendor_of(main);
  frame.diffusion = read_diffusion(groups, vendor, frame);
  frame.inversion_ms =
      groups[DCM_MRModifierSequence].number(DCM_InversionTimes, main.number(DCM_InversionTime));
  if (const std::string component = read_component(groups, vendor); !component.empty())
    frame.variants[Frame::component] = frame.unit.empty() ? component : component + " in " + frame.unit;
  if (vendor == Vendor::siemens) frame.variants[Frame::coil] = "coil " + siemens_coil(groups);
  if (vendor == Vendor::ge) undo_reversed_rows(main, header, frame);
  // In spin labelling, all phases of the control come before those of the label.
  const auto label_number = [](const std::string& name) {
    return name.starts_with('L') ? 2 : name.starts_with('C') ? 1 : 0;
  };
  frame.counters.push_back(label_number(groups[DCM_MRArterialSpinLabelingSequence].text(DCM_ASLContext)));
  if (vendor != Vendor::philips) return;
  const Attributes own = philips_attributes(groups);
  frame.counters.push_back(label_number(own.text(own.locate(philips::label_type))));
  for (const PrivateTag& counter :
       {philips::phase_number, philips::diffusion_order, philips::b_value_number, philips::gradient_number})
    frame.counters.push_back(own.number(own.locate(counter)));
}

void read_mr_header(Attributes main, Header& header) {
  const Attributes timing = functional_groups(main)[0][DCM_MRTimingAndRelatedParametersSequence];
  const Vendor vendor = vendor_of(main);
  // GE leaves the pause between volumes out of the repetition time.
  const double pause_ms =
      vendor == Vendor::ge ? std::round(1000 * main.number(main.locate(ge::group_delay))) : 0;
  header.repetition_ms = std::max(timing.number(DCM_RepetitionTime) + pause_ms, 0.0);
  header.has_arbitrary_instance_numbers = vendor == Vendor::philips && header.frames.size() == 1;
}

}  // namespace pixmoor::dicom
