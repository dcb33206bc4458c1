#pragma once

#include <atomic>
#include <functional>
#include <map>

#include "io/dicom/dicom_files.h"
#include "pixmoor/dicom.h"

namespace pixmoor {

namespace dicom {

struct FrameOfFile {
  const Header& header() const { return file->header; }
  const Frame& frame() const { return file->header.frames[index]; }
  /// The frame's name for messages, such as "IM0004" or "IM0001, frame 3".
  std::string name() const;

  const File* file;
  int index;
};

using Frames = std::vector<FrameOfFile>;

/// Sorts frames that share a grid into time points, each in rising position along the normal. It leaves out
/// duplicates, and says where there are any or where slices are missing. If the files do not tell which
/// frames belong together, `problem` says so, and the result is only a guess.
std::vector<Frames> sort_into_time_points(Frames frames, std::vector<std::string>& warnings,
                                          std::string& problem);

/// Warns of slices that are missing from a stack.
void warn_of_gaps(const Frames& slices, std::vector<std::string>& warnings);

/// The stretches between the slices of a stack that were not scanned, as positions along the normal.
std::vector<ValueRange> unscanned_stretches(const Frames& slices, Vector3 normal);

inline Vector3 normal_of(const Frames& frames) {
  return normalized(cross(frames[0].frame().along_row, frames[0].frame().along_column));
}

inline double depth_along(Vector3 normal, const FrameOfFile& one) {
  return dot(one.frame().slice.origin, normal);
}

/// The series among scanned files, in the order of find_dicom_series. It is empty if there is no image.
std::vector<DicomSeries> series_of(const std::shared_ptr<const std::vector<File>>& files);

/// True if two frames at the same slice position differ in `Frame::variants[variant]`, such as the echo.
bool differ_at_one_position(Frames frames, std::size_t variant);

/// Decodes frames in parallel, and keeps multi-frame files open from one call to the next.
class SeriesReader {
 public:
  /// `total` is the number of frames that all calls will read, for reporting progress.
  explicit SeriesReader(std::size_t total) : total_(total) {}

  /// Calls `use(reader, i)` for each frame, on all cores. If several fail, the earliest frame's error is
  /// thrown.
  void for_each(std::span<const FrameOfFile> frames, const std::function<void(const FrameReader&, int)>& use);

 private:
  std::map<const File*, std::unique_ptr<FrameReader>> open_;
  std::size_t total_;
  std::atomic<std::size_t> begun_ = 0;
};

/// Throws InputError if the series is damaged, or has no such time point.
const Frames& frames_of(const DicomSeries& series, int time_point);
FrameOfFile frame_of(const DicomSeries& series, int slice, int time_point);

}  // namespace dicom

struct DicomFrames {
  std::shared_ptr<const std::vector<dicom::File>> files;
  std::vector<dicom::Frames> time_points;
  Shape slice;  ///< The shape of one slice on the device.
  std::vector<VolumeLayout> layouts;
};

}  // namespace pixmoor
