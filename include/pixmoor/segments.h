// Named regions of a volume: from DICOM SEG and RTSTRUCT files, from label maps, and from the graphics that
// an image carries. pixmoor is not a certified medical device.
#pragma once

#include "pixmoor/dicom.h"

namespace pixmoor {

/// The voxels of one row, from column `first` up to but not including `end`.
struct VoxelSpan {
  int slice = 0;
  int row = 0;
  int first = 0;
  int end = 0;

  auto operator<=>(const VoxelSpan&) const = default;
};

/// A set of voxels of one layout. Segments may overlap.
struct Segment {
  std::string name;
  std::array<std::uint8_t, 3> colour{};
  std::vector<VoxelSpan> voxels{};  ///< In the order in which voxels are stored, each once.
};

struct Segmentation {
  std::vector<Segment> segments;
  std::vector<std::string> warnings;
  std::vector<std::filesystem::path> files;  ///< All that were searched.
};

/// True if all that the path holds is SEG or RTSTRUCT, or if it is a NIfTI or NRRD file of whole numbers that
/// are constant over regions, as labels are.
PIXMOOR_API bool holds_segments(const std::filesystem::path& path);

/// Reads every SEG and RTSTRUCT file at the path, or else its first series as a map of labels. A voxel of
/// `under` belongs to a segment if its centre does.
PIXMOOR_API Segmentation read_segments(const std::filesystem::path& path, const DicomSeries& under,
                                       int time_point = 0);

/// The segments of the file that a SEG series comes from, on that series' grid.
PIXMOOR_API std::vector<Segment> own_segments(const DicomSeries& series);

/// What a series' own files draw over their pixels: display shutters in black, then overlay planes in white.
PIXMOOR_API std::vector<Segment> read_graphics(const DicomSeries& series, int time_point = 0);

/// 1 for the segment's voxels and 0 for the rest, as u8, with the slices one below another.
PIXMOOR_API Image segment_mask(const Segment& segment, const VolumeLayout& layout);

/// The statistics of the volume's voxels in the segment. It waits for the device.
PIXMOOR_API Statistics segment_statistics(Stream& stream, const Volume& volume, const Segment& segment);

/// Segments on a device, ready to be drawn. It takes a byte for each voxel, and as much again for each level
/// of overlap.
class PIXMOOR_API SegmentOverlay {
 public:
  SegmentOverlay(Stream& stream, const VolumeLayout& layout, std::span<const Segment> segments);

  /// Lays the segments over the pictures of render_planes. Where two overlap, the smaller lies on
  /// top. `hidden` lists the indices of segments to leave out.
  void draw(Stream& stream, std::span<const Plane> planes, double opacity, const DeviceArray& target,
            std::span<const int> hidden = {}) const;
  /// Lays the segments' surfaces over a RayCaster's picture, given the same camera and options. Those that
  /// lie behind its `depths` are drawn fainter, so that none is lost from sight.
  void draw_surfaces(Stream& stream, const Plane& camera, const RayOptions& options, double opacity,
                     const DeviceArray& target, const DeviceArray& depths = {},
                     std::span<const int> hidden = {}) const;

 private:
  struct Layer;
  std::shared_ptr<const std::vector<Layer>> layers_;
};

}  // namespace pixmoor
