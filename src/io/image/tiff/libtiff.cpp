#include "io/image/tiff/libtiff.h"

#include <cstdarg>

#include "base/fail.h"
#include "platform/files.h"

namespace pixmoor {
namespace {

std::FILE* stream_of(thandle_t handle) { return static_cast<std::FILE*>(handle); }

tmsize_t read(thandle_t handle, void* bytes, tmsize_t count) {
  return static_cast<tmsize_t>(std::fread(bytes, 1, count, stream_of(handle)));
}

tmsize_t write(thandle_t handle, void* bytes, tmsize_t count) {
  return static_cast<tmsize_t>(std::fwrite(bytes, 1, count, stream_of(handle)));
}

toff_t seek(thandle_t handle, toff_t offset, int origin) {
  return platform::seek(stream_of(handle), static_cast<std::int64_t>(offset), origin);
}

toff_t size(thandle_t handle) {
  const toff_t position = seek(handle, 0, SEEK_CUR);
  const toff_t end = seek(handle, 0, SEEK_END);
  seek(handle, position, SEEK_SET);
  return end;
}

int keep_error(TIFF* /*file*/, void* owner, const char* /*module*/, const char* format, va_list arguments) {
  auto& error = static_cast<tiff::File*>(owner)->error;
  if (error[0] == '\0') std::vsnprintf(error.data(), error.size(), format, arguments);
  return 1;
}

// libtiff passes libjpeg's complaints on as warnings, and returns the ruined pixels.
int notice_damage(TIFF* /*file*/, void* owner, const char* module, const char* format, va_list arguments) {
  if (module == nullptr || std::string_view(module) != "JPEGLib") return 1;
  auto& file = *static_cast<tiff::File*>(owner);
  decltype(file.error) message{};
  std::vsnprintf(message.data(), message.size(), format, arguments);
  const std::string_view text = message.data();
  if (text.starts_with("Corrupt JPEG data") || text.starts_with("Premature end")) {
    file.has_damaged_jpeg = true;
    file.error = message;
  }
  return 1;
}

}  // namespace

tiff::File::File(std::FILE* stream, const char* mode) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                 TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), notice_damage, this);
  handle = TIFFClientOpenExt(
      "TIFF", mode, stream, read, write, seek, [](thandle_t) { return 0; }, size, nullptr, nullptr,
      options.get());
}

std::string tiff_library() {
  return fmt::format("libtiff {}.{}.{}", TIFFLIB_MAJOR_VERSION, TIFFLIB_MINOR_VERSION, TIFFLIB_MICRO_VERSION);
}

}  // namespace pixmoor
