// Reads segments from SEG and RTSTRUCT files, label maps and an image's own graphics, on to a series' grid.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <mutex>

#include "medical/segments/rasterise.h"
#include "medical/series/dicom_frames.h"
#include "medical/volume/stack.h"

namespace pixmoor {
namespace {

using dicom::File;
using dicom::SegmentStyle;

constexpr std::size_t max_labels = 4096;

/// Steps of the golden angle keep any number of neighbouring hues apart.
std::array<std::uint8_t, 3> colour_of_label(int label) {
  std::array<std::uint8_t, 3> colour{};
  for (int c = 0; c < 3; ++c) {
    const double turns = (label - 1.0) * 0.381966 - c / 3.0;
    colour[c] = static_cast<std::uint8_t>(std::clamp(120 + 170 * std::cos(2 * pi * turns), 30.0, 255.0));
  }
  return colour;
}

Segment styled(const SegmentStyle& style, int label, std::vector<VoxelSpan> voxels) {
  return {style.name.empty() ? fmt::format("label {}", label) : style.name,
          style.colour.value_or(colour_of_label(label)), std::move(voxels)};
}

/// The label of each pixel of a frame. Throws InputError for values that are no labels.
std::vector<int> labels_of(const dicom::FrameReader& reader, const dicom::FrameOfFile& one) {
  const dicom::Frame& frame = one.frame();
  const dicom::PixelForm& form = one.header().form;
  if (form.samples > 1 || form.palette)
    fail<InputError>("{}: it holds colours, not labels", one.file->path().string());
  std::vector<double> values(form.sample_count());
  reader.read(one.index, values);
  std::vector<int> labels(values.size());
  std::ranges::transform(values, labels.begin(), [&](double stored) {
    if (frame.segment_number != 0) return stored >= one.header().least_in_segment ? frame.segment_number : 0;
    // Programs that scale labels to fit a type leave them a little off whole numbers.
    const double value = std::isnan(stored) ? 0 : stored * frame.slice.slope + frame.slice.intercept;
    if (!(value > -0.01 && value < 1e9) || std::abs(value - std::round(value)) > 0.01)
      fail<InputError>("{}: it holds {:g}, which is not a label", one.file->path().string(), value);
    return static_cast<int>(std::lround(value));
  });
  return labels;
}

SpansByLabel read_labels(const DicomSeries& series, int time_point, const DicomSeries& under,
                         const VolumeLayout& target) {
  const dicom::Frames& frames = dicom::frames_of(series, time_point);
  VolumeLayout source = series.frames->layouts[time_point];
  // A mask that has no position of its own lies over an image of its size, voxel for voxel.
  const auto size_of = [](const VolumeLayout& layout) {
    return std::tuple(layout.columns, layout.rows, layout.slices.size());
  };
  if ((!series.has_position || !under.has_position) && size_of(source) == size_of(target)) source = target;
  std::vector<double> depths;
  for (const Slice& slice : source.slices) depths.push_back(dot(slice.origin, source.normal()));
  const double most = std::max(source.thickness, StackGeometry(source).median_gap);
  SpansByLabel all;
  std::mutex mutex;
  dicom::SeriesReader(frames.size()).for_each(frames, [&](const dicom::FrameReader& reader, int i) {
    if (frames[i].frame().is_blank) return;
    const SpansByLabel own =
        rasterise_labels(source, i, reach_of(depths, i, most), labels_of(reader, frames[i]), target);
    const std::scoped_lock lock(mutex);
    for (const auto& [label, spans] : own) std::ranges::copy(spans, std::back_inserter(all[label]));
    if (all.size() > max_labels)
      fail<InputError>("{}: it has over {} values, so it is no map of labels",
                       frames[i].file->path().string(), max_labels);
  });
  return all;
}

/// Adds the segments of the series that one SEG file or label map makes.
void add_masks(std::span<const DicomSeries> masks, const DicomSeries& under, const VolumeLayout& target,
               std::vector<Segment>& segments) {
  auto styles = dicom::frames_of(masks[0], 0)[0].header().segment_styles;
  std::map<std::pair<int, int>, std::vector<VoxelSpan>> found;
  for (const auto& [key, style] : styles) {
    if (key.second != 0) found[key];
  }
  for (const DicomSeries& series : masks) {
    for (int layer = 0; layer < std::ssize(series.time_points); ++layer) {
      for (const auto& [label, spans] : read_labels(series, layer, under, target))
        std::ranges::copy(spans, std::back_inserter(found[{series.modality == "SEG" ? 0 : layer, label}]));
    }
  }
  const bool has_layers = masks[0].time_points.size() > 1;
  for (auto& [key, spans] : found) {
    SegmentStyle& style = styles[key];
    if (style.name.empty() && has_layers) {
      style = {fmt::format("volume {}, label {}", key.first + 1, key.second),
               colour_of_label(static_cast<int>(segments.size()) + 1)};
    }
    segments.push_back(styled(style, key.second, united(std::move(spans))));
  }
}

void add_structures(const File& file, const dicom::Frames& slices, const VolumeLayout& target,
                    std::vector<Segment>& segments) {
  std::vector<dicom::Structure> structures = dicom::ask(&dicom::Module::read_structures, file.source);
  std::vector<Contours> contours;
  for (dicom::Structure& structure : structures) contours.push_back(std::move(structure.contours));
  const bool is_drawn_on_target = std::ranges::any_of(slices, [&](const dicom::FrameOfFile& one) {
    return !structures.empty() && !structures[0].image_uid.empty() &&
           one.header().instance_uid == structures[0].image_uid;
  });
  std::vector<std::vector<VoxelSpan>> spans = rasterise_contours(contours, target, is_drawn_on_target);
  for (std::size_t i = 0; i < structures.size(); ++i)
    segments.push_back(styled(structures[i].style, static_cast<int>(i) + 1, std::move(spans[i])));
}

bool is_segmentation(const File& file) {
  return file.header.is_structure_set || file.header.modality == "SEG";
}

std::vector<DicomSeries> series_in(std::vector<File> files) {
  return dicom::series_of(std::make_shared<const std::vector<File>>(std::move(files)));
}

/// Labels are constant over regions, where a measured image changes from each voxel to the next.
bool looks_like_labels(const DicomSeries& series) try {
  if (!series.unit.empty()) return false;
  std::atomic<std::size_t> labelled = 0;
  std::atomic<std::size_t> changes = 0;
  const dicom::Frames& frames = dicom::frames_of(series, 0);
  dicom::SeriesReader(frames.size()).for_each(frames, [&](const dicom::FrameReader& reader, int i) {
    const std::vector<int> labels = labels_of(reader, frames[i]);
    labelled += labels.size() - std::ranges::count(labels, 0);
    std::size_t own = 0;
    for (std::size_t at = 1; at < labels.size(); ++at)
      own += labels[at] != labels[at - 1] && labels[at] != 0 && labels[at - 1] != 0;
    changes += own;
  });
  return 3 * changes <= labelled;
} catch (const InputError&) {
  return false;
}

void add_mask(const std::vector<std::uint8_t>& mask, int slice, int columns, Segment& segment) {
  for (std::size_t i = 0; i < mask.size(); ++i) {
    if (mask[i] != 0)
      add_voxel(segment.voxels, slice, static_cast<int>(i / columns), static_cast<int>(i % columns));
  }
}

}  // namespace

bool holds_segments(const std::filesystem::path& path) {
  std::vector<File> files = dicom::scan(path, false);
  if (files[0].is_dicom()) return std::ranges::all_of(files, is_segmentation);
  return looks_like_labels(series_in(std::move(files))[0]);
}

Segmentation read_segments(const std::filesystem::path& path, const DicomSeries& under, int time_point) {
  const dicom::Frames& slices = dicom::frames_of(under, time_point);
  const std::string& reference = slices[0].header().reference_uid;
  const VolumeLayout& target = under.frames->layouts[time_point];
  const std::vector<File> files = dicom::scan(path, false);
  Segmentation found{{}, {}, dicom::paths_on_disk(files)};
  for (const File& file : files) {
    if (!file.header.problem.empty() && file.header.series_uid.empty())
      fail<InputError>("{}: {}", file.path().string(), file.header.problem);
    if (!is_segmentation(file)) continue;
    const std::string& own = file.header.reference_uid;
    if (!own.empty() && !reference.empty() && own != reference) {
      found.warnings.push_back(fmt::format("{} has another frame of reference, so it may not line up",
                                           file.path().filename().string()));
    }
    file.header.is_structure_set ? add_structures(file, slices, target, found.segments)
                                 : add_masks(series_in({file}), under, target, found.segments);
  }
  if (std::ranges::none_of(files, is_segmentation))
    add_masks(std::span<const DicomSeries>(series_in(files)).first(1), under, target, found.segments);
  std::vector<std::string> empty;
  for (const Segment& segment : found.segments) {
    if (segment.voxels.empty()) empty.push_back(segment.name);
  }
  if (!empty.empty())
    found.warnings.push_back(fmt::format("no voxel of the series lies in: {}", fmt::join(empty, ", ")));
  if (found.segments.empty())
    found.warnings.emplace_back("no voxel of the series has a label or lies in a contour");
  return found;
}

std::vector<Segment> own_segments(const DicomSeries& series) {
  std::vector<Segment> segments;
  add_masks(series_in({*dicom::frames_of(series, 0)[0].file}), series, series.frames->layouts[0], segments);
  return segments;
}

std::vector<Segment> read_graphics(const DicomSeries& series, int time_point) {
  const dicom::Frames& frames = dicom::frames_of(series, time_point);
  std::map<const File*, std::pair<std::vector<int>, std::vector<int>>> wanted;
  for (int slice = 0; slice < std::ssize(frames); ++slice) {
    const auto [file, index] = frames[slice];
    // A mosaic's graphics label its tiles, and belong to no slice.
    if (!file->header.has_graphics || file->header.is_mosaic || frames[slice].frame().is_blank) continue;
    wanted[file].first.push_back(index);
    wanted[file].second.push_back(slice);
  }
  std::vector<Segment> segments{{"shutter", {0, 0, 0}}, {"overlay", {255, 255, 255}}};
  for (const auto& [file, where] : wanted) {
    const auto& [indices, slices] = where;
    const std::vector<dicom::Graphics> graphics =
        dicom::ask(&dicom::Module::read_graphics, file->source, file->header, indices);
    for (std::size_t i = 0; i < graphics.size(); ++i) {
      add_mask(graphics[i].shutter, slices[i], file->header.form.columns, segments[0]);
      add_mask(graphics[i].overlay, slices[i], file->header.form.columns, segments[1]);
    }
  }
  std::erase_if(segments, [](const Segment& segment) { return segment.voxels.empty(); });
  for (Segment& segment : segments) std::ranges::sort(segment.voxels);
  return segments;
}

}  // namespace pixmoor
