#include "io/image/tiff/libtiff.h"

#include <algorithm>
#include <cstdarg>
#include <mutex>
#include <set>

#include "base/fail.h"
#include "platform/files.h"

namespace pixmoor {
namespace {

tiff::File& file_of(thandle_t handle) { return *static_cast<tiff::File*>(handle); }

tmsize_t read(thandle_t handle, void* bytes, tmsize_t count) {
  tiff::File& file = file_of(handle);
  if (file.stream != nullptr) return static_cast<tmsize_t>(std::fread(bytes, 1, count, file.stream));
  auto& [all, position] = file.memory;
  const std::span rest = all.subspan(std::min<std::uint64_t>(position, all.size()));
  const std::span part = rest.first(std::min<std::size_t>(count, rest.size()));
  position += part.size();
  std::ranges::copy(part, static_cast<std::uint8_t*>(bytes));
  return std::ssize(part);
}

tmsize_t write(thandle_t handle, void* bytes, tmsize_t count) {
  std::FILE* stream = file_of(handle).stream;
  return stream != nullptr ? static_cast<tmsize_t>(std::fwrite(bytes, 1, count, stream)) : 0;
}

toff_t seek(thandle_t handle, toff_t offset, int origin) {
  tiff::File& file = file_of(handle);
  if (file.stream != nullptr) return platform::seek(file.stream, static_cast<std::int64_t>(offset), origin);
  tiff::MemoryFile& memory = file.memory;
  memory.position = offset + (origin == SEEK_CUR   ? memory.position
                              : origin == SEEK_END ? memory.bytes.size()
                                                   : 0);
  return memory.position;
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

int close(thandle_t /*handle*/) { return 0; }

#if TIFFLIB_VERSION >= 20221213

TIFF* open(tiff::File& file, const char* mode) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                 TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_error, &file);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), notice_damage, &file);
  return TIFFClientOpenExt("TIFF", mode, &file, read, write, seek, close, size, nullptr, nullptr,
                           options.get());
}

void forget(tiff::File& /*file*/) {}

#else

// Before 4.5, libtiff has one pair of handlers for the whole process. Ours pass on what is not about our
// files.
std::mutex files_mutex;
std::set<thandle_t> open_files;

bool is_ours(thandle_t handle) {
  const std::scoped_lock lock(files_mutex);
  return open_files.contains(handle);
}

template <auto ours>
void take_over(decltype(&TIFFSetErrorHandler) set_plain, decltype(&TIFFSetErrorHandlerExt) set_extended) {
  static const TIFFErrorHandler plain = set_plain(nullptr);
  static const TIFFErrorHandlerExt extended =
      set_extended([](thandle_t handle, const char* module, const char* format, va_list arguments) {
        if (is_ours(handle)) {
          ours(nullptr, handle, module, format, arguments);
        } else if (extended != nullptr) {
          extended(handle, module, format, arguments);
        } else if (plain != nullptr) {
          plain(module, format, arguments);
        }
      });
}

TIFF* open(tiff::File& file, const char* mode) {
  take_over<keep_error>(TIFFSetErrorHandler, TIFFSetErrorHandlerExt);
  take_over<notice_damage>(TIFFSetWarningHandler, TIFFSetWarningHandlerExt);
  {
    const std::scoped_lock lock(files_mutex);
    open_files.insert(&file);
  }
  return TIFFClientOpen("TIFF", mode, &file, read, write, seek, close, size, nullptr, nullptr);
}

void forget(tiff::File& file) {
  const std::scoped_lock lock(files_mutex);
  open_files.erase(&file);
}

#endif

}  // namespace

tiff::File::File(std::FILE* source, const char* mode) : stream(source), handle(open(*this, mode)) {}

tiff::File::File(MemoryFile source, const char* mode) : memory(source), handle(open(*this, mode)) {}

tiff::File::~File() {
  if (handle != nullptr) TIFFCleanup(handle);
  forget(*this);
}

std::string tiff_library() {
  // The text starts as "LIBTIFF, Version 4.5.0".
  std::string_view text = TIFFGetVersion();
  text = text.substr(0, text.find('\n'));
  return fmt::format("libtiff {}", text.substr(text.rfind(' ') + 1));
}

}  // namespace pixmoor
