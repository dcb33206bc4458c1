// Rescales a PET series to standardised uptake values.
#include "base/first_error.h"
#include "medical/series/dicom_frames.h"

namespace pixmoor {

DicomSeries in_suv(const DicomSeries& series) {
  const dicom::File& first = *dicom::frames_of(series, 0)[0].file;
  if (series.unit == "SUVbw") return series;
  if (series.modality != "PT")
    fail<InputError>("{}: SUV is for PET files, and this is not one", first.path().string());
  std::map<const dicom::File*, std::vector<double>> factors;
  std::vector<const dicom::File*> files;
  for (const dicom::Frames& frames : series.frames->time_points) {
    for (const dicom::FrameOfFile& one : frames) {
      if (factors.try_emplace(one.file).second) files.push_back(one.file);
    }
  }
  parallel_to_first_error(static_cast<int>(files.size()), [&](int i) {
    factors.at(files[i]) = dicom::ask(&dicom::Module::read_suv_factors, files[i]->source, files[i]->header);
  });

  DicomSeries result = series;
  auto scaled = std::make_shared<DicomFrames>(*series.frames);
  for (std::size_t time = 0; time < scaled->time_points.size(); ++time) {
    const dicom::Frames& frames = scaled->time_points[time];
    const auto factor_of = [&](std::size_t slice) {
      return factors.at(frames[slice].file)[frames[slice].index];
    };
    for (std::size_t k = 0; k < frames.size(); ++k) {
      Slice& slice = scaled->layouts[time].slices[k];
      slice = {slice.origin, slice.slope * factor_of(k), slice.intercept * factor_of(k)};
    }
    TimePoint& shown = result.time_points.at(time);
    shown.layout = scaled->layouts[time];
    shown.display.window = dicom::scaled_window(shown.display.window, factor_of(frames.size() / 2), 0);
    shown.display.lut.clear();
  }
  result.frames = std::move(scaled);
  result.unit = "SUVbw";
  return result;
}

}  // namespace pixmoor
