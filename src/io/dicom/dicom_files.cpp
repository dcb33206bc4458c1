#include "io/dicom/dicom_files.h"

#include <atomic>
#include <cstring>
#include <set>
#include <utility>

#include "base/checkpoint.h"
#include "base/fail.h"
#include "base/file.h"
#include "base/parallel.h"
#include "io/dicom/dicom_samples.h"
#include "io/natural_order.h"
#include "io/volumes/volume_file.h"
#include "pixmoor/installation.h"
#include "platform/messages.h"
#include "platform/names.h"
#include "platform/paths.h"
#include "runtime/shape.h"

namespace pixmoor::dicom {
namespace {

namespace fs = std::filesystem;

void collect_files(const fs::path& folder, std::set<fs::path>& entered, std::vector<fs::path>& files) {
  if (!entered.insert(identity_of(folder)).second) return;
  std::error_code error;
  for (const fs::path& entry : entries_of(folder, error)) {
    // Hidden files are skipped, since file managers and copying programs leave them behind.
    if (platform::is_hidden(entry)) continue;
    if (is_folder(entry)) {
      collect_files(entry, entered, files);
    } else if (is_file(entry)) {
      files.push_back(entry);
    }
  }
  if (error && error != std::errc::permission_denied)
    fail<InputError>("{}: {}", folder.string(), error.message());
}

std::vector<fs::path> files_under(const fs::path& folder) {
  std::set<fs::path> entered;
  std::vector<fs::path> files;
  collect_files(folder, entered, files);
  std::ranges::sort(files, {}, natural_order_key);
  return files;
}

std::vector<Source> members_of(const fs::path& archive) {
  const Module& module = module_for(archive);
  std::vector<Source> members = with_path_in_errors(archive, [&] { return module.list_archive(archive); });
  std::erase_if(members,
                [](const Source& member) { return member.path.filename().string().starts_with('.'); });
  std::ranges::sort(members, {}, [](const Source& member) { return natural_order_key(member.path); });
  return members;
}

/// The files that the path stands for. It is empty for a file that stands only for itself.
std::optional<std::vector<Source>> sources_in(fs::path path) {
  const std::string name = path.filename().string();
  if ((name == "DICOMDIR" || name == "dicomdir") && is_file(path))
    path = path.has_parent_path() ? path.parent_path() : ".";
  if (is_folder(path)) {
    std::vector<Source> sources;
    for (const fs::path& file : files_under(path)) sources.push_back({file});
    return sources;
  }
  if (is_special(path)) fail<InputError>("{}: it is neither a file nor a folder", path.string());
  if (read_file(path, 4) == Bytes{'P', 'K', 3, 4}) return members_of(path);
  return {};
}

std::optional<Header> header_of(const Source& source, bool is_named, bool identify_patient) {
  constexpr std::size_t preamble = 132;
  const Bytes start =
      source.archive.empty() ? read_file(source.path, preamble) : ask(&Module::read_member, source, preamble);
  if (looks_like_dicom(start)) return ask(&Module::read_header, source, identify_patient);
  Header header;
  if (is_named || lowercase_extension(source.path) == ".dcm") {
    header.problem = is_named ? "it is not a DICOM file, nor NIfTI, NRRD or zip, or is truncated at its start"
                              : "it is not a DICOM file, or is truncated at its start";
  } else if (start.size() < preamble && std::ranges::count(start, 0) == std::ssize(start)) {
    header.problem = "it is empty, or is truncated at its start";
    header.series_uid = source.path.string();  // a series of its own, so it spoils no other
  } else {
    return {};
  }
  return header;
}

}  // namespace

const Module& module_for(const fs::path& path) try {
  static const auto* module = static_cast<const Module*>(load_module("dicom"));
  return *module;
} catch (const InputError& error) {
  fail<InputError>(
      "{}: DICOM needs pixmoor's DICOM module: {}; {}", path.string(), error.what(),
      platform::advice(
          "install libdcmtk-dev, libcharls-dev, libopenjp2-7-dev and libminizip-dev and build again"));
}

// A DICOM file has "DICM" after its preamble or, with no preamble, begins with a low-numbered attribute of
// group 2 or 8.
bool looks_like_dicom(const Bytes& start) {
  if (start.size() >= 132 && std::memcmp(&start[128], "DICM", 4) == 0) return true;
  if (start.size() < 16) return false;
  const bool is_big_endian = start[0] == 0;
  const auto word = [&](int at) {
    return is_big_endian ? start[at] << 8 | start[at + 1] : start[at + 1] << 8 | start[at];
  };
  const bool names_type = std::isupper(start[4]) != 0 && std::isupper(start[5]) != 0;
  return (word(0) == 2 || word(0) == 8) && word(2) <= 0x70 && (names_type || (word(4) < 256 && word(6) == 0));
}

std::vector<File> scan(const fs::path& path, bool identify_patient) {
  const std::optional<std::vector<Source>> listed = sources_in(path);
  if (!listed && !looks_like_dicom(read_file(path, 132))) {
    if (std::optional<File> volume = open_volume_file(path)) return {std::move(*volume)};
  }
  const std::vector<Source> sources = listed.value_or(std::vector<Source>{{path}});
  std::vector<std::optional<Header>> headers(sources.size());
  std::atomic<std::size_t> begun = 0;
  parallel_for(static_cast<int>(sources.size()), [&](int i) {
    checkpoint("scan", static_cast<double>(begun++) / static_cast<double>(sources.size()));
    headers[i] = header_of(sources[i], !listed, identify_patient);
  });
  std::vector<File> files;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (headers[i]) files.push_back({sources[i], std::move(*headers[i])});
  }
  if (files.empty()) fail<InputError>("{}: it holds no DICOM image", path.string());
  return files;
}

std::vector<fs::path> paths_on_disk(std::span<const File> files) {
  std::vector<fs::path> paths;
  for (const File& file : files) {
    const fs::path& path = file.source.archive.empty() ? file.path() : file.source.archive;
    if (paths.empty() || paths.back() != path) paths.push_back(path);
  }
  return paths;
}

Shape shape_on_device(const PixelForm& form) {
  Shape shape{form.columns, form.rows, form.palette ? 3 : form.samples, ElementType::u16};
  if (form.modality_lut) return shape;
  if (form.is_mapped || (form.bits_stored > 16 && !form.palette)) {
    shape.type = ElementType::f32;
  } else if (form.palette || (form.bits_allocated <= 8 && !form.is_signed)) {
    shape.type = ElementType::u8;
  } else if (form.is_signed) {
    shape.type = ElementType::i16;
  }
  return shape;
}

FrameReader::FrameReader(const File& file)
    : file_(file),
      pixels_(file.open_pixels ? with_path_in_errors(file.path(), file.open_pixels)
                               : ask(&Module::open_pixels, file.source, file.header)) {}

template <class T>
void FrameReader::read_as(int frame, T* target, std::size_t pitch) const {
  const PixelForm& form = file_.header.form;
  const std::size_t bytes = form.sample_count() * form.sample_bytes();
  // Grey samples of the target's size are decoded straight into the target, and converted in place.
  const bool is_in_place = form.samples == 1 && !form.palette && std::is_integral_v<T> &&
                           sizeof(T) == form.sample_bytes() && std::cmp_equal(pitch, form.columns);
  const Image spare =
      is_in_place ? Image() : Image({form.columns, form.rows, form.samples * form.sample_bytes()});
  std::uint8_t* decoded = is_in_place ? reinterpret_cast<std::uint8_t*>(target) : spare.row(0);
  const Samples samples =
      with_path_in_errors(file_.path(), [&] { return pixels_->decode(frame, {decoded, bytes}); });
  convert_samples(form, samples, decoded, target, pitch);
  if constexpr (std::is_floating_point_v<T>) {
    const RealWorldMap* map = file_.header.frames[frame].real_world_map.get();
    for (int y = 0; map != nullptr && y < form.rows; ++y) {
      for (T& value : std::span(target + y * pitch, form.columns)) value = static_cast<T>(map->at(value));
    }
  }
}

void FrameReader::read(int frame, const Image& target) const {
  with_element_type(target.shape().type, [&]<class T>(T) {
    if constexpr (!std::is_same_v<T, std::int32_t>)
      read_as(frame, target.row<T>(0), target.pitch() / sizeof(T));
  });
}

void FrameReader::read(int frame, std::span<double> target) const {
  read_as(frame, target.data(), target.size() / file_.header.form.rows);
}

}  // namespace pixmoor::dicom
