// Finds and reads DICOM files. This part is in the core library, and loads the DICOM module to parse them.
#pragma once

#include <functional>

#include "base/fail.h"
#include "base/file.h"
#include "io/dicom/dicom_module.h"

namespace pixmoor::dicom {

struct File {
  const std::filesystem::path& path() const { return source.path; }
  bool is_dicom() const { return !open_pixels; }

  Source source;
  Header header;
  /// Set for a NIfTI or NRRD file, whose header has been translated and which needs no module.
  std::function<std::unique_ptr<Pixels>()> open_pixels{};
};

template <class Call>
auto with_path_in_errors(const std::filesystem::path& path, const Call& call) try {
  return call();
} catch (const InputError& error) {
  fail<InputError>("{}: {}", path.string(), error.what());
}

/// Loads the module. The path is for the error if there is none.
const Module& module_for(const std::filesystem::path& path);

/// Calls a function of the module that reads the file. Its errors get the file's path.
template <class Function, class... Arguments>
auto ask(Function Module::* function, const Source& source, const Arguments&... arguments) {
  const Module& module = module_for(source.path);
  return with_path_in_errors(source.path, [&] { return (module.*function)(source, arguments...); });
}

/// Judges by the first 132 bytes of a file.
bool looks_like_dicom(const Bytes& start);

/// The headers of the images and structure sets at a path that find_dicom_series takes, in natural order of
/// their names. Damaged files are included, with Header::problem set.
std::vector<File> scan(const std::filesystem::path& path, bool identify_patient);

/// The files' paths, with their archive in place of its members.
std::vector<std::filesystem::path> paths_on_disk(std::span<const File> files);

/// The channels and the type that hold a file's pixels exactly, or else as nearly as a device can.
Shape shape_on_device(const PixelForm& form);

/// The pixels of an open file. Its errors name the file. Threads may use it together.
class FrameReader {
 public:
  explicit FrameReader(const File& file);

  /// Writes stored values, after any modality LUT or RealWorldMap, and colour as RGB, in the target's type.
  void read(int frame, const Image& target) const;
  /// Writes the values as doubles, which hold every DICOM sample type exactly.
  void read(int frame, std::span<double> target) const;

 private:
  template <class T>
  void read_as(int frame, T* target, std::size_t pitch) const;

  const File& file_;
  std::unique_ptr<Pixels> pixels_;
};

}  // namespace pixmoor::dicom
