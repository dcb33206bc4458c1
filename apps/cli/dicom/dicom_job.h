#pragma once

#include "cli/dicom/dicom_choice.h"
#include "cli/opening.h"
#include "cli/report.h"

namespace pixmoor::cli {

/// The state that the DICOM commands share. The device is opened in the background while headers are read.
struct DicomJob {
  DicomJob(const CommonFlags& common, const DicomFlags& flags) {
    stages.begin("scan", 0);
    std::future<Stream> opening = start_opening(common);
    const std::vector<DicomSeries> found = find_dicom_series(flags.volume.path, flags.volume.show_patient);
    claim_dicom_outputs(common, found, flags.output);
    index = choose_series(found, flags.volume);
    series = in_chosen_units(found[index], flags.volume);
    time = choose_time_point(series, flags.volume);
    stages.begin("start_device", 0);
    stream = opening.get();
    stages.begin("load", 0);
  }

  Volume load() { return load_volume(*stream, series, time); }

  void report(const CommonFlags& common, Json result) {
    result["series"] = index + 1;
    result["unit"] = unit_for_report(series);
    write_report(common, stream->device(), stages.finish(), result);
  }

  StageTimer stages;
  std::size_t index = 0;
  DicomSeries series;
  int time = 0;
  std::optional<Stream> stream;
};

}  // namespace pixmoor::cli
