// Reads each frame's position and orientation, and what tells it from other frames in the same place.
#include "io/dicom/dcmtk/readers.h"

namespace pixmoor::dicom {
namespace {

void read_image_plane(const FunctionalGroups& groups, Frame& frame) {
  std::vector<double> position = groups[DCM_PlanePositionSequence].exactly(3, DCM_ImagePositionPatient);
  std::vector<double> axes = groups[DCM_PlaneOrientationSequence].exactly(6, DCM_ImageOrientationPatient);
  if (const Attributes detector = groups.main.first(DCM_DetectorInformationSequence);
      detector && axes.empty()) {
    position = detector.exactly(3, DCM_ImagePositionPatient);
    axes = detector.exactly(6, DCM_ImageOrientationPatient);
  }
  // Some programs write zeros for "unknown".
  const bool has_axes = std::ranges::any_of(axes, [](double value) { return value != 0; });
  frame.has_position = has_axes && !position.empty();
  if (position.empty())
    position = groups[DCM_PlanePositionVolumeSequence].exactly(3, DCM_ImagePositionVolume);
  if (!position.empty()) frame.slice.origin = vector_at(position);
  if (length(frame.slice.origin) > 1e9) fail<InputError>("its ImagePositionPatient is out of range");
  if (!has_axes) return;
  const Vector3 row = vector_at(axes);
  const Vector3 column = vector_at(axes, 3);
  if (std::max({std::abs(length(row) - 1), std::abs(length(column) - 1), std::abs(dot(row, column))}) >
      0.02) {
    fail<InputError>("its ImageOrientationPatient is not two unit vectors at right angles");
  }
  frame.along_row = normalized(row);
  frame.along_column = normalized(column);
}

std::string labelled(std::string_view label, double number) { return fmt::format("{} {:g}", label, number); }

/// Which of an enhanced image's dimensions (PS3.3 C.7.6.17) say something other than where a frame lies.
std::vector<std::size_t> dimensions_of_repeats(Attributes main) {
  std::vector<std::size_t> found;
  const std::vector<Attributes> dimensions = main.items(DCM_DimensionIndexSequence);
  for (std::size_t i = 0; i < dimensions.size(); ++i) {
    const std::vector<std::uint16_t> pointer = dimensions[i].words(DCM_DimensionIndexPointer);
    const DcmTagKey tag = pointer.size() == 2 ? DcmTagKey(pointer[0], pointer[1]) : DcmTagKey();
    if (tag != DCM_StackID && tag != DCM_InStackPositionNumber && tag != DCM_ImagePositionPatient)
      found.push_back(i);
  }
  return found;
}

void read_variants(const FunctionalGroups& groups, const Header& header, Frame& frame) {
  const Attributes main = groups.main;
  const Attributes content = groups[DCM_FrameContentSequence];
  frame.echo_ms = groups[DCM_MREchoSequence].number(DCM_EffectiveEchoTime, main.number(DCM_EchoTime));
  frame.segment_number = groups[DCM_SegmentIdentificationSequence].whole(DCM_ReferencedSegmentNumber);
  std::string type = groups[DCM_MRImageFrameTypeSequence].text(DCM_FrameType);
  if (type.empty()) type = main.text(DCM_ImageType);
  std::ranges::replace(type, '\\', ' ');
  frame.variants[Frame::series] = labelled("series", header.series_number);
  frame.variants[Frame::echo] = labelled("echo", main.number(DCM_EchoNumbers, 1)) +
                                (frame.echo_ms > 0 ? labelled(" at", frame.echo_ms) + " ms" : "");
  frame.variants[Frame::image_type] = readable(main, type);
  frame.variants[Frame::component] = frame.unit;
  frame.variants[Frame::stack] = labelled("stack", content.number(DCM_StackID));
  frame.variants[Frame::segment] = labelled("segment", frame.segment_number);
  frame.times = {content.number(DCM_TemporalPositionIndex, main.number(DCM_TemporalPositionIdentifier)),
                 content.number(DCM_FrameAcquisitionNumber, main.number(DCM_AcquisitionNumber)),
                 groups[DCM_CardiacSynchronizationSequence].number(
                     DCM_NominalCardiacTriggerDelayTime,
                     main.number(DCM_TriggerTime, main.number(DCM_FrameReferenceTime))),
                 main.number(DCM_AcquisitionDate) * 1e6 + main.number(DCM_AcquisitionTime)};
  frame.counters = {frame.times[0]};
}

/// Each frame's offset along the slice normal, for an image that states one position for all its frames.
/// Empty if the frames are time points rather than slices.
std::vector<double> frame_offsets(const FunctionalGroups& groups, const Header& header, int count) {
  const Attributes main = groups.main;
  if (std::vector<double> grid = main.numbers(DCM_GridFrameOffsetVector); std::ssize(grid) >= count) {
    const double first = grid[0];
    for (double& offset : grid) offset -= first;
    return grid;
  }
  const Attributes measures = groups[DCM_PixelMeasuresSequence];
  std::vector<double> offsets = main.numbers(DCM_SliceVector);
  const bool counts_slices = std::ssize(offsets) == count;
  // Without a slice vector, the frames of a nuclear medicine image are projections or detectors, not slices.
  if (!counts_slices && header.modality == "NM") return {};
  const bool is_placed = !main.text(DCM_ImagePositionPatient).empty();
  const double gap = measures.number(DCM_SpacingBetweenSlices,
                                     counts_slices || is_placed ? measures.number(DCM_SliceThickness) : 0);
  if (gap == 0 || std::abs(gap) > 1e6 || (!counts_slices && header.frame_ms > 0)) return {};
  offsets.resize(count);
  for (int i = 0; i < count; ++i) offsets[i] = gap * (counts_slices ? offsets[i] - 1 : i);
  return offsets;
}

// A segmentation omits its empty slices. This appends a blank frame for each that is missing in a segment.
void add_blank_frames(Attributes measures, std::vector<Frame>& frames) {
  const double step =
      std::abs(measures.number(DCM_SpacingBetweenSlices, measures.number(DCM_SliceThickness)));
  const Vector3 normal = cross(frames[0].along_row, frames[0].along_column);
  std::vector<Frame> sorted = frames;
  std::ranges::sort(sorted, {}, [&](const Frame& one) {
    return std::pair(one.segment_number, dot(one.slice.origin, normal));
  });
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    const Vector3 across = sorted[i].slice.origin - sorted[i - 1].slice.origin;
    const double steps = std::round(dot(across, normal) / step);
    if (sorted[i].segment_number != sorted[i - 1].segment_number || !(steps < 4096) ||
        frames.size() > max_frames)
      continue;
    for (int k = 1; k < steps; ++k) {
      Frame& blank = frames.emplace_back(sorted[i - 1]);
      blank.is_blank = true;
      blank.slice.origin = blank.slice.origin + across * (k / steps);
    }
  }
}

}  // namespace

std::vector<Frame> read_frames(Attributes main, const Header& header, int count) {
  const std::vector<FunctionalGroups> all = functional_groups(main);
  if (all[0].own && std::ssize(all) != count) {
    fail<InputError>("it describes {} frames, but its NumberOfFrames is {}", all.size(), count);
  }
  const std::vector<std::size_t> dimensions = dimensions_of_repeats(main);
  std::vector<Frame> frames(all.size());
  for (std::size_t i = 0; i < frames.size(); ++i) {
    Frame& frame = frames[i];
    read_image_plane(all[i], frame);
    read_spacing(all[i], header, frame);
    read_value_transforms(all[i], header, i > 0 ? frames.data() : nullptr, frame);
    read_variants(all[i], header, frame);
    if (header.modality == "MR") read_mr_frame(all[i], header, frame);
    const std::vector<double> indices = all[i][DCM_FrameContentSequence].numbers(DCM_DimensionIndexValues);
    for (const std::size_t k : dimensions) frame.counters.push_back(k < indices.size() ? indices[k] : 0);
  }
  const FunctionalGroups& groups = all.back();
  frames.resize(count, Frame(frames[0]));
  if (header.modality == "SEG") add_blank_frames(groups[DCM_PixelMeasuresSequence], frames);
  if (groups.own.first(DCM_PlanePositionSequence) || groups.own.first(DCM_PlanePositionVolumeSequence))
    return frames;
  const std::vector<double> offsets = frame_offsets(groups, header, count);
  for (int i = 0; i < count && !offsets.empty(); ++i) {
    Frame& frame = frames[i];
    frame.slice.origin = frame.slice.origin + cross(frame.along_row, frame.along_column) * offsets[i];
  }
  return frames;
}

}  // namespace pixmoor::dicom
