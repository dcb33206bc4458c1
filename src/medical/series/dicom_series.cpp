// Groups DICOM frames into series that can each be loaded as a volume, and describes those series.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <libdeflate.h>

#include "base/fail.h"
#include "medical/render/display.h"
#include "medical/series/dicom_frames.h"
#include "medical/volume/stack.h"

namespace pixmoor {
namespace {

using dicom::File;
using dicom::Frame;
using dicom::FrameOfFile;
using dicom::Frames;
using dicom::Header;

/// The frames of one series, and the labels that tell it from others with the same series UID.
struct Group {
  Frames frames;
  std::vector<std::string> parts;
};

bool share_a_grid(const FrameOfFile& one, const FrameOfFile& other) {
  const auto kind = [](const FrameOfFile& of) {
    const Header& header = of.header();
    const Shape shape = shape_on_device(header.form);
    // A cine clip is a series of its own, since nothing says how it would join another file.
    const bool is_clip = header.frames.size() > 1 && (!of.frame().has_position || header.frame_ms > 0);
    return std::tuple(shape.width, shape.height, shape.channels,
                      shape.channels > 1 ? shape.type : ElementType::u8, header.is_localiser,
                      header.is_inverted, of.frame().has_position, is_clip ? of.file : nullptr);
  };
  const Frame& a = one.frame();
  const Frame& b = other.frame();
  constexpr double rounding = 5e-4;
  // Stacks that lie side by side are told apart by a sideways offset that no gantry tilt could explain.
  const Vector3 apart = b.slice.origin - a.slice.origin;
  const Vector3 normal = cross(a.along_row, a.along_column);
  const double leeway = std::max(one.header().form.columns * a.column_spacing / 4, 10.0);
  return kind(one) == kind(other) && one.header().regions == other.header().regions && a.scale == b.scale &&
         length(cross(apart, normal)) < 2 * std::abs(dot(apart, normal)) + leeway &&
         length(a.along_row - b.along_row) < rounding && length(a.along_column - b.along_column) < rounding &&
         std::abs(a.column_spacing / b.column_spacing - 1) < rounding &&
         std::abs(a.row_spacing / b.row_spacing - 1) < rounding;
}

/// Splits a group by each of Frame::variants in turn, such as the echo. Except for segments, it splits only
/// if two frames at one position differ, since some of these attributes vary from slice to slice.
void split_variants(Group group, std::size_t variant, std::vector<Group>& groups) {
  if (variant == Frame::variant_count) {
    groups.push_back(std::move(group));
    return;
  }
  if (variant != Frame::segment && !differ_at_one_position(group.frames, variant))
    return split_variants(std::move(group), variant + 1, groups);
  // The key sorts shorter names first, so that "2" comes before "10".
  std::map<std::pair<std::size_t, std::string>, Frames> kinds;
  for (const FrameOfFile& one : group.frames) {
    const std::string& name = one.frame().variants[variant];
    kinds[{name.size(), name}].push_back(one);
  }
  for (auto& [name, frames] : kinds) {
    Group part{std::move(frames), group.parts};
    if (kinds.size() > 1 && !name.second.empty() && variant != Frame::series)
      part.parts.push_back(name.second);
    split_variants(std::move(part), variant + 1, groups);
  }
}

/// Moves out the isotropic images that a scanner computes from a series' directions, since a diffusion fit
/// would take them for measurements.
Frames take_isotropic(Frames& frames) {
  const auto has_direction = [](const FrameOfFile& one) {
    return one.frame().diffusion && one.frame().diffusion->gradient != Vector3{};
  };
  if (std::ranges::none_of(frames, has_direction)) return {};
  // Small b-values stand for no weighting, and have no direction either.
  constexpr double least_weighted = 50;
  const auto derived = std::ranges::stable_partition(frames, [&](const FrameOfFile& one) {
    return has_direction(one) || one.frame().diffusion.value_or(Diffusion()).b_value <= least_weighted;
  });
  Frames isotropic(derived.begin(), derived.end());
  frames.erase(derived.begin(), derived.end());
  return isotropic;
}

std::vector<Group> groups_of(const std::vector<const File*>& files) {
  // Only this many of the latest grids are searched, or the time would be quadratic. Interleaved orientations
  // repeat well within that number.
  constexpr std::ptrdiff_t recent_grids = 1024;
  std::vector<Frames> grids;
  for (const File* file : files) {
    for (int index = 0; index < std::ssize(file->header.frames); ++index) {
      const FrameOfFile one{file, index};
      const auto end = grids.rbegin() + std::min(recent_grids, std::ssize(grids));
      const auto grid =
          std::find_if(grids.rbegin(), end, [&](const Frames& known) { return share_a_grid(known[0], one); });
      (grid != end ? *grid : grids.emplace_back()).push_back(one);
    }
  }
  std::vector<Group> groups;
  for (std::size_t i = 0; i < grids.size(); ++i) {
    Group group{std::move(grids[i]), {}};
    if (group.frames[0].header().is_localiser) group.parts.emplace_back("localiser");
    if (grids.size() > 1) group.parts.push_back(fmt::format("grid {} of {}", i + 1, grids.size()));
    Group isotropic{take_isotropic(group.frames), group.parts};
    isotropic.parts.emplace_back("isotropic");
    split_variants(std::move(group), 0, groups);
    if (!isotropic.frames.empty()) split_variants(std::move(isotropic), 0, groups);
  }
  return groups;
}

/// The shape of a slice, with the narrowest element type that holds every frame's stored values.
Shape common_shape(const Frames& frames) {
  Shape shape = shape_on_device(frames[0].header().form);
  bool needs_16_unsigned = false;
  for (const FrameOfFile& one : frames) {
    const dicom::PixelForm& form = one.header().form;
    const ElementType type = shape_on_device(form).type;
    needs_16_unsigned |= type == ElementType::u16 && (form.bits_stored == 16 || form.modality_lut);
    for (const ElementType wider : {ElementType::f32, ElementType::i16, ElementType::u16}) {
      if (shape.type != wider && type != wider) continue;
      shape.type = wider;
      break;
    }
  }
  if (shape.type == ElementType::i16 && needs_16_unsigned) shape.type = ElementType::f32;
  return shape;
}

ValueRange possible_values(const FrameOfFile& one) {
  const dicom::PixelForm& form = one.header().form;
  if (form.is_float || form.is_mapped) return {0, 1};
  const int bits = form.palette ? 8 : form.modality_lut ? form.modality_lut->bits : form.bits_stored;
  const double low = form.is_signed && !form.palette && !form.modality_lut ? -std::exp2(bits - 1) : 0;
  const auto value = [&slice = one.frame().slice](double stored) {
    return stored * slice.slope + slice.intercept;
  };
  const double a = value(low);
  const double b = value(low + std::exp2(bits) - 1);
  return {std::min(a, b), std::max(a, b)};
}

TimePoint describe_time_point(const Frames& slices, const FrameOfFile& grid) {
  const FrameOfFile& middle = slices[slices.size() / 2];
  const Frame& frame = middle.frame();
  const Header& header = middle.header();
  TimePoint time;
  time.layout = {
      .columns = header.form.columns,
      .rows = header.form.rows,
      .column_step = grid.frame().along_row * grid.frame().column_spacing,
      .row_step = grid.frame().along_column * grid.frame().row_spacing,
      .thickness = frame.thickness > 1e-6 && frame.thickness < 1e6 ? frame.thickness : frame.column_spacing,
      .padding = header.padding};
  for (const FrameOfFile& one : slices) time.layout.slices.push_back(one.frame().slice);
  if (frame.has_position) time.layout.unscanned = unscanned_stretches(slices, time.layout.normal());
  time.diffusion = frame.diffusion;

  // A window applies only to grey images, although colour files can carry one too.
  const bool is_grey = shape_on_device(header.form).channels == 1;
  time.has_window = is_grey && (frame.window || frame.voi_lut);
  time.display.window = is_grey && frame.window ? *frame.window : window_over(possible_values(middle));
  time.display.invert = is_grey && header.is_inverted;
  if (is_grey && frame.voi_lut) {
    const dicom::Lut& lut = *frame.voi_lut;
    time.display.lut_start = lut.first;
    for (const std::uint16_t entry : lut.entries)
      time.display.lut.push_back(entry / (std::exp2f(lut.bits) - 1));
    if (!frame.window)
      time.display.window = window_over({1.0 * lut.first, lut.first + lut.entries.size() - 1.0});
  }
  return time;
}

void warn_of_geometry(DicomSeries& series) {
  const StackGeometry geometry(series.time_points[0].layout);
  if (geometry.gaps.empty()) return;
  const auto [least, most] = std::ranges::minmax(geometry.gaps);
  if (most > 1.02 * least + 0.01) {
    series.warnings.push_back(fmt::format("its gaps are uneven, from {:.2f} to {:.2f} mm", least, most));
  }
  if (geometry.tilt_degrees() > 0.1) {
    series.warnings.push_back(
        fmt::format("its slices are tilted by {:.1f} degrees", geometry.tilt_degrees()));
  }
}

/// A checksum of the first image's UIDs, which no other series shares.
std::string identifier_of(const FrameOfFile& first) {
  const Header& header = first.header();
  const std::string text =
      fmt::format("{} {} {} {}", header.series_uid, header.instance_uid, header.instance_number, first.index);
  return fmt::format("{:08x}{:08x}", libdeflate_crc32(0, text.data(), text.size()),
                     libdeflate_adler32(1, text.data(), text.size()));
}

DicomSeries describe(const std::shared_ptr<const std::vector<File>>& files, const Group& group) {
  const FrameOfFile& first = group.frames[0];
  const Header& header = first.header();
  auto frames = std::make_shared<DicomFrames>();
  frames->files = files;
  frames->slice = common_shape(group.frames);
  DicomSeries series;
  series.number = header.series_number;
  series.modality = header.modality;
  series.description = header.description;
  series.part = fmt::format("{}", fmt::join(group.parts, ", "));
  series.patient = header.patient;
  series.transfer_syntax = header.transfer_syntax;
  series.photometric = header.form.photometric;
  series.channels = frames->slice.channels;
  series.type = frames->slice.type;
  series.has_position = first.frame().has_position;
  series.has_spacing = first.frame().scale != Scale::pixels;
  series.calibration = {first.frame().scale, header.regions};
  series.unit = first.frame().unit;
  series.frame_ms = header.frame_ms;
  series.repetition_ms = header.repetition_ms;
  series.warnings = header.warnings;
  frames->time_points = sort_into_time_points(group.frames, series.warnings, series.problem);
  series.identifier = identifier_of(frames->time_points[0][0]);
  // Vendors give b = 0 to images of any kind.
  const bool is_weighted = std::ranges::any_of(group.frames, [](const FrameOfFile& one) {
    return one.frame().diffusion.value_or(Diffusion()).b_value > 0;
  });
  for (const Frames& slices : frames->time_points) {
    frames->layouts.push_back(series.time_points.emplace_back(describe_time_point(slices, first)).layout);
    std::optional<Diffusion>& diffusion = series.time_points.back().diffusion;
    diffusion = is_weighted ? std::optional(diffusion.value_or(Diffusion())) : std::nullopt;
  }
  warn_of_geometry(series);
  if (std::ranges::any_of(group.frames,
                          [&](const FrameOfFile& one) { return one.header().padding != header.padding; })) {
    series.warnings.emplace_back("its slices have different padding values; only the middle one's is used");
  }
  series.frames = std::move(frames);
  return series;
}

std::string problem_of(const File& file) {
  return fmt::format("{}: {}", file.path().string(), file.header.problem);
}

}  // namespace

bool continues(const DicomSeries& later, const DicomSeries& earlier) {
  if (!earlier.frames || !later.frames) return false;
  const dicom::FrameOfFile& start = earlier.frames->time_points[0][0];
  return std::ranges::any_of(later.frames->time_points[0], [&](const dicom::FrameOfFile& one) {
    return one.file->path() == start.file->path() && one.index == start.index;
  });
}

std::vector<DicomSeries> dicom::series_of(const std::shared_ptr<const std::vector<File>>& files) {
  std::map<std::string, std::vector<const File*>> by_uid;
  std::map<std::string, const File*> damaged;
  for (const File& file : *files) {
    if (file.header.is_structure_set) continue;
    if (file.header.problem.empty()) {
      by_uid[file.header.series_uid].push_back(&file);
    } else if (file.header.series_uid.empty()) {
      throw InputError(problem_of(file));  // The damaged file could belong to any series.
    } else {
      damaged.try_emplace(file.header.series_uid, &file);
    }
  }
  if (by_uid.empty() && !damaged.empty()) throw InputError(problem_of(*damaged.begin()->second));

  std::vector<DicomSeries> found;
  for (const auto& [uid, members] : by_uid) {
    for (const Group& group : groups_of(members)) {
      DicomSeries& series = found.emplace_back(describe(files, group));
      for (const auto& [damaged_uid, file] : damaged) {
        if (damaged_uid == uid) series.problem = problem_of(*file);
        if (!by_uid.contains(damaged_uid)) series.warnings.push_back("left out: " + problem_of(*file));
      }
    }
  }
  std::ranges::stable_sort(found, {}, [](const DicomSeries& series) {
    const Frames& slices = series.frames->time_points[0];
    return std::tuple(slices[0].header().is_localiser, -std::ssize(slices), -std::ssize(series.time_points),
                      series.number);
  });
  return found;
}

std::vector<DicomSeries> find_dicom_series(const std::filesystem::path& path, bool identify_patient) {
  std::vector<DicomSeries> found =
      dicom::series_of(std::make_shared<const std::vector<File>>(dicom::scan(path, identify_patient)));
  if (found.empty())
    fail<InputError>("{}: it holds no DICOM image, only contours to lay over one", path.string());
  return found;
}

std::vector<std::filesystem::path> searched_files(const DicomSeries& series) {
  return series.frames ? dicom::paths_on_disk(*series.frames->files) : std::vector<std::filesystem::path>();
}

std::string frame_of_reference(const DicomSeries& series) {
  return dicom::frames_of(series, 0)[0].header().reference_uid;
}

}  // namespace pixmoor
