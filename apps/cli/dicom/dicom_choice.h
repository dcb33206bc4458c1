// Chooses a DICOM series and its display settings from the command's flags.
#pragma once

#include "cli/commands.h"
#include "cli/report.h"

namespace pixmoor::cli {

/// Describes a series in one line, such as: CT 3 "Chest": 512x512x120.
std::string summary_of(const DicomSeries& series);

void warn_of_series(const DicomSeries& series, const VolumeFlags& flags);

/// Returns the index of the series that the flags select. If there are several, a warning says which was
/// taken. It also issues that series' own warnings, and throws if the series is damaged.
std::size_t choose_series(const std::vector<DicomSeries>& found, const VolumeFlags& flags);

/// Applies --units. With --overlay, a series that is not PET stays as it is, and the overlay is scaled.
DicomSeries in_chosen_units(const DicomSeries& series, const VolumeFlags& flags);

Json unit_for_report(const DicomSeries& series);
Json to_json(const std::vector<Quantity>& quantities);

/// Calls claim_outputs() with the series' files as the inputs.
void claim_dicom_outputs(const CommonFlags& common, const std::vector<DicomSeries>& found,
                         const std::string& output);

/// For a command that works on the host: the CPU, unless another device was named.
Device host_device(const CommonFlags& common);

/// Returns the zero-based index of the time point that the flags select.
int choose_time_point(const DicomSeries& series, const VolumeFlags& flags);

/// Parses exactly `count` comma-separated numbers, or throws an InputError that names the flag.
std::vector<double> parse_numbers(std::string_view flag, const std::string& text, std::size_t count);
Vector3 parse_vector(std::string_view flag, const std::string& text);

/// The time point's display with the window that a flag's text gives, if any.
DisplayOptions windowed(Stream& stream, const Volume& volume, const TimePoint& time, std::string_view flag,
                        const std::string& text);
DisplayOptions choose_display(Stream& stream, const Volume& volume, const DicomSeries& series, int time_point,
                              const VolumeFlags& flags);
TransferFunction choose_transfer(Stream& stream, const Volume& volume, const DicomSeries& series,
                                 const DisplayOptions& display, const VolumeFlags& flags);

// These two also check that the output is none of the files that they read.
std::vector<Segment> load_segments(const CommonFlags& common, const std::string& path,
                                   const DicomSeries& under, int time_point, const std::string& output);
viewer::Overlays load_overlays(Stream& stream, const DicomSeries& under, int time_point,
                               const CommonFlags& common, const VolumeFlags& flags,
                               const std::string& output);

}  // namespace pixmoor::cli
