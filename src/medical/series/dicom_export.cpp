// Exports a DICOM series' values as NumPy's .npy or as NIfTI.
#include <mutex>

#include "base/checkpoint.h"
#include "base/fail.h"
#include "base/parallel.h"
#include "io/array_files.h"
#include "io/gzip.h"
#include "io/overwrite_rule.h"
#include "medical/series/dicom_frames.h"
#include "medical/series/resampling.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

using Values = std::vector<double>;

/// Decodes the frames once, and keeps them in the most compact form that loses nothing.
class DecodedFrames {
 public:
  /// `scales` has the slope and intercept of each frame.
  DecodedFrames(const dicom::Frames& frames, std::vector<Slice> scales, const Shape& slice)
      : frames_(frames), scales_(std::move(scales)), stored_(frames.size()) {
    const std::size_t count = std::size_t{1} * slice.width * slice.height * slice.channels;
    std::mutex mutex;
    dicom::SeriesReader(frames.size()).for_each(frames, [&](const dicom::FrameReader& file, int i) {
      const dicom::PixelForm& form = frames[i].header().form;
      // An Image's floats cannot hold 32-bit integers or doubles exactly, so those are kept as doubles.
      if (form.is_mapped || (form.bits_stored > 24 && !(form.is_float && form.bits_stored == 32))) {
        file.read(frames[i].index, stored_[i].emplace<Values>(count));
      } else {
        file.read(frames[i].index, stored_[i].emplace<Image>(slice));
      }
      ValueSummary own;
      for (const double value : values(i)) own.add(value);
      const std::scoped_lock lock(mutex);
      summary_.add(own);
    });
  }

  double least() const { return summary_.low; }

  /// The values of frame `i`, after its slope and intercept.
  Values values(std::size_t i) const {
    Values all;
    if (const Image* image = std::get_if<Image>(&stored_[i])) {
      with_element_type(image->shape().type,
                        [&]<class T>(T) { all.assign(image->row<T>(0), image->row<T>(image->height())); });
    } else {
      all = std::get<Values>(stored_[i]);
    }
    const Slice slice = scales_[i];
    for (double& value : all) value = value * slice.slope + slice.intercept;
    return all;
  }

  /// The narrowest type that holds every value exactly, but no narrower than the files' own.
  NumberType exact_type(const Shape& slice) const {
    const auto fits = [&](double low, double high) {
      return summary_.are_whole && summary_.low >= low && summary_.high <= high;
    };
    if (slice.type == ElementType::u8 && fits(0, 255)) return NumberType::u8;
    if (slice.channels == 3) return NumberType::u16;
    if (!frames_[0].header().form.is_float) {
      if (fits(-32768, 32767)) return NumberType::i16;
      if (fits(0, 65535)) return NumberType::u16;
      if (fits(-0x1p31, 0x1p31 - 1)) return NumberType::i32;
      if (fits(0, 0x1p32 - 1)) return NumberType::u32;
    }
    return summary_.are_floats ? NumberType::f32 : NumberType::f64;
  }

 private:
  struct ValueSummary {
    void add(double value) {
      low = std::min(low, value);
      high = std::max(high, value);
      are_whole &= std::abs(value) < 0x1p40 && value == static_cast<double>(static_cast<std::int64_t>(value));
      are_floats &= value == static_cast<float>(value) || std::isnan(value);
    }
    void add(const ValueSummary& other) {
      *this = {std::min(low, other.low), std::max(high, other.high), are_whole && other.are_whole,
               are_floats && other.are_floats};
    }

    double low = INFINITY;
    double high = -INFINITY;
    bool are_whole = true;
    bool are_floats = true;
  };

  const dicom::Frames& frames_;
  std::vector<Slice> scales_;
  std::vector<std::variant<Image, Values>> stored_;
  ValueSummary summary_;
};

struct Plan {
  Bytes header;
  NumberType type;
  std::vector<SliceSource> sources;
  std::optional<Shape> shifted{};  ///< The shape of the output's slices, if they are shifted.
};

Values values_of(const DecodedFrames& decoded, const Shape& slice, const Plan& plan,
                 const SliceSource& source) {
  Values values = decoded.values(source.frame);
  const Values next = source.fraction > 0 ? decoded.values(source.frame + 1) : Values();
  for (std::size_t at = 0; at < next.size(); ++at) values[at] += (next[at] - values[at]) * source.fraction;
  if (plan.shifted) values = shifted(values, slice, *plan.shifted, source.shift, decoded.least());
  if (source.is_unscanned) std::ranges::fill(values, plan.type == NumberType::f32 ? NAN : 0);
  return values;
}

void write_slices(const std::filesystem::path& path, const DecodedFrames& decoded, const Shape& slice,
                  const Plan& plan) {
  const bool is_zipped = lowercase_extension(path) == ".gz";
  OutputFile file(path);
  file.write(is_zipped ? gzip_member(plan.header) : plan.header);
  const std::size_t batch = 2 * core_count();
  for (std::size_t first = 0; first < plan.sources.size(); first += batch) {
    checkpoint("write", static_cast<double>(first) / static_cast<double>(plan.sources.size()));
    std::vector<Bytes> parts(std::min(batch, plan.sources.size() - first));
    parallel_for(static_cast<int>(parts.size()), [&](int i) {
      const Values values = values_of(decoded, slice, plan, plan.sources[first + i]);
      with_number_type(plan.type, [&]<class T>(T) {
        parts[i].resize(values.size() * sizeof(T));
        std::ranges::transform(values, reinterpret_cast<T*>(parts[i].data()), [](double value) {
          return static_cast<T>(std::is_integral_v<T> ? std::rint(value) : value);
        });
      });
      if (is_zipped) parts[i] = gzip_member(parts[i]);
    });
    for (const Bytes& part : parts) file.write(part);
  }
  file.commit();
}

std::vector<SliceSource> identity_sources(std::size_t count) {
  std::vector<SliceSource> sources;
  for (std::size_t frame = 0; frame < count; ++frame) sources.push_back({frame});
  return sources;
}

Plan plan_npy(NumberType type, const Shape& slice, std::size_t slices, std::size_t times) {
  // A cine clip has one slice, so its time axis takes the place of the slice axis.
  std::vector<std::size_t> sizes =
      slices > 1 && times > 1 ? std::vector{times, slices} : std::vector{times * slices};
  sizes.push_back(slice.height);
  sizes.push_back(slice.width);
  if (slice.channels > 1) sizes.push_back(slice.channels);
  return {npy_header(type, sizes), type, identity_sources(times * slices)};
}

/// `common` is the slope and intercept that the header takes over from the values.
Plan plan_nifti(NumberType type, const DicomSeries& series, const VolumeLayout& layout, std::size_t times,
                const Slice& common, bool resample, std::vector<std::string>& warnings) {
  const StackGeometry geometry(layout);
  const std::size_t slices = layout.slices.size();
  Shape shape = series.frames->slice;
  const bool is_rgb = shape.channels == 3;
  if (is_rgb && type != NumberType::u8) fail<InputError>("NIfTI holds colour of 8 bits only; use .npy");
  if (geometry.drift > 0.1 && !resample)
    fail<InputError>("NIfTI cannot place slices that do not lie along one line; resample them, or use .npy");
  std::vector<SliceSource> one = identity_sources(slices);
  // The gaps count as even if the slices are no further out of place than rounded positions would explain.
  if (std::ranges::any_of(one, [&](SliceSource at) {
        return std::abs(geometry.table[at.frame].origin.z - at.frame) > 0.02;
      })) {
    one = resample_evenly(geometry);
    if (!is_rgb) type = NumberType::f32;
    warnings.push_back(fmt::format(
        "NIfTI has no uneven gaps, so the {} slices are interpolated to {}{}; .npy keeps them", slices,
        one.size(), layout.unscanned.empty() ? "" : ", with no values where nothing was scanned"));
  }
  Vector3 step = geometry.slice_step * (slices > 1 ? (slices - 1.0) / (one.size() - 1.0) : 1);
  // A shear that comes only from rounding is removed, since some programs refuse axes that are not
  // orthogonal.
  const Vector3 normal = layout.normal();
  const double least_shear = 0.1 * length(layout.column_step);
  const bool is_upright =
      length(cross(step, normal)) * static_cast<double>(one.size()) < least_shear && geometry.drift <= 0.1;
  const bool shifts = resample && !is_upright;
  Vector3 origin = geometry.origin;
  if (shifts) shift_upright(layout, one, origin, shape);
  if (shifts && !is_rgb) type = NumberType::f32;
  if (is_upright || shifts) {
    step = normal * dot(step, normal);
  } else {
    warnings.emplace_back(
        "the tilt is a shear in its sform, which some programs, such as ITK, refuse unless it is resampled");
  }
  const Vector3 square = normalized(cross(normal, layout.column_step)) * length(layout.row_step);
  const Vector3 row_step =
      length(square - layout.row_step) * layout.rows < 2 * least_shear ? square : layout.row_step;
  const NiftiGrid grid{{std::size_t{1} * shape.width, std::size_t{1} * shape.height, one.size(), times},
                       is_rgb,
                       series.has_position,
                       origin,
                       {layout.column_step, row_step, step},
                       (series.frame_ms > 0 ? series.frame_ms : series.repetition_ms) / 1000,
                       series.unit,
                       common.slope,
                       common.intercept};
  Plan plan{nifti_header(type, grid), type, {}, shifts ? std::optional(shape) : std::nullopt};
  for (std::size_t time = 0; time < times; ++time) {
    for (const SliceSource& source : one) plan.sources.emplace_back(source).frame += time * slices;
  }
  return plan;
}

/// If all the slices have one scale that gives fractions, this takes it from them and returns it.
Slice take_common_scale(std::vector<Slice>& scales) {
  const Slice first = scales[0];
  const bool is_common = std::ranges::all_of(scales, [&](const Slice& other) {
    return other.slope == first.slope && other.intercept == first.intercept;
  });
  if (!is_common || !std::isnormal(static_cast<float>(first.slope)) ||
      (first.slope == 1 && first.intercept == std::round(first.intercept))) {
    return {};
  }
  std::ranges::fill(scales, Slice());
  return first;
}

}  // namespace

std::vector<std::string> export_series(const DicomSeries& series, const std::filesystem::path& path,
                                       std::optional<int> time_point, const ExportOptions& options) {
  const std::string extension = lowercase_extension(path);
  const bool is_nifti =
      extension == ".nii" || (extension == ".gz" && lowercase_extension(path.stem()) == ".nii");
  if (!is_nifti && extension != ".npy") fail<InputError>("{}: expected .npy, .nii or .nii.gz", path.string());
  dicom::Frames frames = dicom::frames_of(series, time_point.value_or(0));
  if (!is_nifti && options.resample) fail<InputError>("{}: only NIfTI is resampled", path.string());
  require_not_an_input(path, searched_files(series));
  const VolumeLayout& layout = series.frames->layouts[time_point.value_or(0)];
  std::vector<Slice> scales = layout.slices;
  require_replaceable(path);
  const std::size_t slices = frames.size();
  const std::size_t times = time_point ? 1 : series.frames->time_points.size();
  for (std::size_t time = 1; time < times; ++time) {
    const dicom::Frames& more = series.frames->time_points[time];
    const double tolerance = more[0].frame().column_spacing / 4;
    const auto is_in_place = [&](const dicom::FrameOfFile& a, const dicom::FrameOfFile& b) {
      return !series.has_position || length(a.frame().slice.origin - b.frame().slice.origin) < tolerance;
    };
    if (!std::ranges::equal(more, series.frames->time_points[0], is_in_place)) {
      fail<InputError>(
          "{}: time points 1 and {} have their slices in different places, so export one at a time",
          path.string(), time + 1);
    }
    frames.insert(frames.end(), more.begin(), more.end());
    std::ranges::copy(series.frames->layouts[time].slices, std::back_inserter(scales));
  }
  const Shape& slice = series.frames->slice;
  const Slice common = is_nifti && options.keeps_stored ? take_common_scale(scales) : Slice();
  const DecodedFrames decoded(frames, std::move(scales), slice);
  const NumberType type = decoded.exact_type(slice);
  std::vector<std::string> warnings;
  write_slices(path, decoded, slice,
               is_nifti ? plan_nifti(type, series, layout, times, common, options.resample, warnings)
                        : plan_npy(type, slice, slices, times));
  return warnings;
}

}  // namespace pixmoor
