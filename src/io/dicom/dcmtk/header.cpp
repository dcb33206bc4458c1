// Builds the Header of a DICOM file from its attributes, without decoding its pixels.
#include <dcmtk/dcmdata/dcuid.h>

#include <numeric>

#include "io/dicom/dcmtk/readers.h"

namespace pixmoor::dicom {
namespace {

/// Whether a file without pixel data is an image that was truncated, and not another kind of DICOM object.
bool should_have_pixels(Dataset& dataset) {
  std::string kind = Attributes(&dataset.meta).text(DCM_MediaStorageSOPClassUID);
  if (kind.empty()) kind = Attributes(&dataset.main).text(DCM_SOPClassUID);
  if (kind.empty() || dcmIsImageStorageSOPClassUID(kind.c_str()) || kind == UID_SegmentationStorage ||
      kind == UID_ParametricMapStorage)
    return true;
  const bool is_known = dcmFindNameOfUID(kind.c_str()) != nullptr;
  const bool has_rows = dataset.main.tagExists(DCM_Rows);
  return is_known ? has_rows && kind == UID_RTDoseStorage
                  : (has_rows && !dataset.problem.empty()) || dataset.main.card() == 0;
}

std::optional<ValueRange> read_padding(Attributes main, const PixelForm& form) {
  if (form.modality_lut || form.palette || form.samples > 1) return {};
  const auto value = [&](const DcmTagKey& whole, const DcmTagKey& single, const DcmTagKey& twice) {
    if (form.is_float) return main.numbers(form.bits_allocated == 32 ? single : twice);
    std::vector<double> values;
    for (const std::uint16_t word : main.words(whole))
      values.push_back(form.is_signed ? int{static_cast<std::int16_t>(word)} : int{word});
    return values;
  };
  const auto start =
      value(DCM_PixelPaddingValue, DCM_FloatPixelPaddingValue, DCM_DoubleFloatPixelPaddingValue);
  if (start.empty()) return {};
  const auto limit = value(DCM_PixelPaddingRangeLimit, DCM_FloatPixelPaddingRangeLimit,
                           DCM_DoubleFloatPixelPaddingRangeLimit);
  const double end = limit.empty() ? start[0] : limit[0];
  return ValueRange{std::min(start[0], end), std::max(start[0], end)};
}

double read_frame_ms(Attributes main) {
  const std::vector<double> steps = main.numbers(DCM_FrameTimeVector);
  if (steps.size() > 1) return std::accumulate(steps.begin(), steps.end(), 0.0) / (steps.size() - 1.0);
  const double rate = main.number(DCM_CineRate, main.number(DCM_RecommendedDisplayFrameRate));
  return main.number(DCM_FrameTime, rate > 0 ? 1000 / rate : 0);
}

void read_image(Dataset& dataset, Header& header) {
  const Attributes main(dataset.whole());
  if (dataset.pixel_data() == nullptr) fail<InputError>("the file is truncated: it has no pixel data");
  header.form = read_pixel_form(dataset);
  const int count = std::max(main.whole(DCM_NumberOfFrames), 1);
  require_pixel_data(dataset, header.form, count);
  header.is_inverted =
      header.form.photometric == "MONOCHROME1" || main.text(DCM_PresentationLUTShape) == "INVERSE";
  header.padding = read_padding(main, header.form);
  header.frame_ms = std::max(read_frame_ms(main), 0.0);
  read_ultrasound_regions(main, header);
  header.frames = read_frames(main, header, count);
  header.form.is_mapped =
      std::ranges::any_of(header.frames, [](const Frame& frame) { return frame.real_world_map != nullptr; });
  if (header.form.is_mapped) header.padding.reset();
  header.is_localiser = main.text(DCM_ImageType).find("LOCALIZER") != std::string::npos;
  header.has_graphics = has_graphics(main);
  if (header.modality == "MR") read_mr_header(main, header);
  if (header.modality == "SEG") read_segment_styles(main, header);
  unpack_mosaic(main, header);
  if (main.text(DCM_BurnedInAnnotation) == "YES") {
    header.warnings.emplace_back("its pixels have text burned in, which may identify the patient");
  }
}

}  // namespace

std::optional<Header> read_header(const Source& source, bool identify_patient) {
  Dataset dataset(source);
  const Attributes main(&dataset.main);
  Header header;
  header.modality = readable(main, main.text(DCM_Modality));
  if (header.modality == "RTSTRUCT") {
    header.is_structure_set = true;
    header.reference_uid = main.first(DCM_ReferencedFrameOfReferenceSequence).text(DCM_FrameOfReferenceUID);
    return header;
  }
  if (dataset.pixel_data() == nullptr && !should_have_pixels(dataset)) return {};
  // A file that ends inside the UID has only a part of it.
  if (dataset.problem.empty() || main.element(DCM_Rows) != nullptr)
    header.series_uid = main.text(DCM_SeriesInstanceUID);
  header.series_number = main.whole(DCM_SeriesNumber);
  header.instance_number = main.whole(DCM_InstanceNumber);
  if (main.lists(DCM_ImageType, "MFSPLIT") && header.series_number > 1000) {
    // Siemens XA exports each volume of series 7 as a series of its own, numbered 7001, 7002 and so on.
    header.series_number = header.series_number / 1000 * 1000 + 1;
    header.series_uid = fmt::format("{}/{}/{}", main.text(DCM_StudyInstanceUID),
                                    main.text(DCM_FrameOfReferenceUID), header.series_number);
  }
  header.transfer_syntax = dataset.transfer_syntax;
  try {
    read_image(dataset, header);
  } catch (const InputError& error) {
    header.problem = error.what();
    return header;
  }
  if (header.series_uid.empty()) {
    header.series_uid = fmt::format("{}/{}/{}", std::hash<std::string>()(main.text(DCM_PatientID)),
                                    main.text(DCM_StudyInstanceUID), main.text(DCM_SeriesNumber));
  }
  header.reference_uid = main.text(DCM_FrameOfReferenceUID);
  header.instance_uid = main.text(DCM_SOPInstanceUID);
  header.description = readable(main, main.text(DCM_SeriesDescription));
  if (identify_patient)
    header.patient =
        readable(main, fmt::format("{} ({})", main.text(DCM_PatientName), main.text(DCM_PatientID)));
  return header;
}

}  // namespace pixmoor::dicom
