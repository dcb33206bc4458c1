// Decodes the frames of a DICOM series, and loads them into volumes on a device.
#include "base/checkpoint.h"
#include "base/fail.h"
#include "base/first_error.h"
#include "medical/series/dicom_frames.h"
#include "medical/volume/stack.h"
#include "runtime/profiling/section.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace dicom {

void SeriesReader::for_each(std::span<const FrameOfFile> frames,
                            const std::function<void(const FrameReader&, int)>& use) {
  // Each open file holds a descriptor, so a long list of frames is read in batches.
  constexpr std::size_t most_open = 64;
  for (std::size_t begin = 0, end = 0; begin < frames.size(); begin = end) {
    std::map<const File*, std::unique_ptr<FrameReader>> needed;
    for (; end < frames.size() && needed.size() < most_open; ++end) {
      const File* file = frames[end].file;
      if (file->header.frames.size() == 1 || needed.contains(file)) continue;
      needed[file] = open_.contains(file) ? std::move(open_[file]) : std::make_unique<FrameReader>(*file);
    }
    open_ = std::move(needed);
    parallel_to_first_error(static_cast<int>(end - begin), [&](int i) {
      checkpoint("decode", static_cast<double>(begun_++) / static_cast<double>(total_));
      const int at = static_cast<int>(begin) + i;
      const auto open = open_.find(frames[at].file);
      open != open_.end() ? use(*open->second, at) : use(FrameReader(*frames[at].file), at);
    });
  }
}

const Frames& frames_of(const DicomSeries& series, int time_point) {
  if (!series.frames) fail<InputError>("the series is not one that find_dicom_series returned");
  if (!series.problem.empty()) throw InputError(series.problem);
  if (time_point < 0 || time_point >= std::ssize(series.frames->time_points)) {
    fail<InputError>("no time point {} among {}", time_point, series.frames->time_points.size());
  }
  return series.frames->time_points[time_point];
}

FrameOfFile frame_of(const DicomSeries& series, int slice, int time_point) {
  const Frames& frames = frames_of(series, time_point);
  if (slice < 0 || slice >= std::ssize(frames))
    fail<InputError>("no slice {} among {}", slice, frames.size());
  return frames[slice];
}

}  // namespace dicom

namespace {

using Frames = std::span<const dicom::FrameOfFile>;

void decode_into(dicom::SeriesReader& reader, Frames frames, const Shape& slice, const Image& target) {
  reader.for_each(frames, [&](const dicom::FrameReader& file, int i) {
    file.read(frames[i].index, Image::wrap(target.row(i * slice.height), slice, target.pitch()));
  });
}

/// Uploads with double buffering: the cores decode into one pinned buffer while the other is being copied.
void decode_and_upload(Stream& stream, Frames frames, const Shape& slice, const DeviceArray& voxels) {
  const std::size_t slice_bytes = voxels.pitch() * slice.height;
  const std::size_t wanted = std::max<std::size_t>(4 * core_count(), (std::size_t{4} << 20) / slice_bytes);
  const std::size_t affordable = std::max<std::size_t>((std::size_t{32} << 20) / slice_bytes, 1);
  const std::size_t batch = std::min({frames.size(), wanted, affordable});
  struct StagingBuffer {
    DeviceArray memory;
    Event sent;
  };
  std::array<StagingBuffer, 2> staging_buffers;
  dicom::SeriesReader reader(frames.size());
  for (std::size_t first = 0; first < frames.size(); first += batch) {
    const Frames some = frames.subspan(first, std::min(batch, frames.size() - first));
    StagingBuffer& staging = staging_buffers[first / batch % 2];
    if (staging.memory.shape().empty())
      staging.memory = DeviceArray::mapped(stream.device(), stacked_shape(slice, batch), voxels.pitch());
    if (!staging.sent.reached()) staging.sent.synchronize();
    decode_into(reader, some, slice, staging.memory.host_view());
    const std::size_t bytes = some.size() * slice_bytes;
    // The staging buffer has the target's pitch, so the batch is one contiguous copy.
    copy_bytes(stream, {bytes_of(staging.memory).block, bytes_of(staging.memory).offset, bytes},
               {bytes_of(voxels).block, bytes_of(voxels).offset + first * slice_bytes, bytes});
    staging.sent = stream.record();
  }
}

DeviceArray load(Stream& stream, Frames frames, const Shape& slice, bool mapped) {
  const Section section("load_dicom");
  const Shape shape = stacked_shape(slice, frames.size());
  DeviceArray voxels;
  try {
    voxels = mapped ? DeviceArray::mapped(stream.device(), shape, aligned_pitch(shape))
                    : DeviceArray(stream, shape, aligned_pitch(shape));
  } catch (const ResourceError& error) {
    fail<ResourceError>("{} slices of {} take {} MiB, and {} has {} MiB free: {}", frames.size(),
                        describe(slice), aligned_pitch(shape) * shape.height >> 20, stream.device().info().id,
                        stream.device().available_memory() >> 20, error.what());
  }
  if (mapped || is_cpu(stream)) {
    dicom::SeriesReader reader(frames.size());
    decode_into(reader, frames, slice, voxels.host_view());
  } else {
    decode_and_upload(stream, frames, slice, voxels);
  }
  return voxels;
}

}  // namespace

Volume load_volume(Stream& stream, const DicomSeries& series, int time_point, bool mapped) {
  const dicom::Frames& frames = dicom::frames_of(series, time_point);
  return {stream, load(stream, frames, series.frames->slice, mapped), series.frames->layouts[time_point]};
}

std::vector<Volume> load_time_points(Stream& stream, const DicomSeries& series) {
  dicom::frames_of(series, 0);
  const auto& [files, time_points, slice, layouts] = *series.frames;
  const std::size_t slices_in_a_block = (std::size_t{1} << 30) / (aligned_pitch(slice) * slice.height);
  std::vector<Volume> volumes;
  while (volumes.size() < time_points.size()) {
    dicom::Frames frames;
    std::size_t end = volumes.size();
    do {
      frames.insert(frames.end(), time_points[end].begin(), time_points[end].end());
      ++end;
    } while (end < time_points.size() && frames.size() + time_points[end].size() <= slices_in_a_block);
    const DeviceArray block = load(stream, frames, slice, false);
    for (int top = 0; volumes.size() < end;) {
      const int height = static_cast<int>(time_points[volumes.size()].size()) * slice.height;
      volumes.emplace_back(stream, block.region(0, top, slice.width, height), layouts[volumes.size()]);
      top += height;
    }
  }
  return volumes;
}

Image read_slice(const DicomSeries& series, int slice, int time_point) {
  const auto [file, index] = dicom::frame_of(series, slice, time_point);
  Image image(series.frames->slice);
  dicom::FrameReader(*file).read(index, image);
  return image;
}

Image read_values(const DicomSeries& series, int time_point) {
  const dicom::Frames& frames = dicom::frames_of(series, time_point);
  Shape slice = series.frames->slice;
  slice.type = ElementType::f32;
  const Image values(stacked_shape(slice, frames.size()));
  dicom::SeriesReader(frames.size()).for_each(frames, [&](const dicom::FrameReader& file, int i) {
    std::vector<double> stored(std::size_t{1} * slice.width * slice.height * slice.channels);
    file.read(frames[i].index, stored);
    const Slice& scale = series.frames->layouts[time_point].slices[i];
    std::ranges::transform(stored, values.row<float>(i * slice.height), [&](double value) {
      return static_cast<float>(value * scale.slope + scale.intercept);
    });
  });
  return values;
}

std::vector<DicomTag> read_tags(const DicomSeries& series, int slice, int time_point, bool identify_patient) {
  const dicom::File& file = *dicom::frame_of(series, slice, time_point).file;
  return file.is_dicom() ? dicom::ask(&dicom::Module::read_tags, file.source, identify_patient)
                         : std::vector<DicomTag>();
}

}  // namespace pixmoor
