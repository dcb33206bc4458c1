// The interfaces of the modules that wrap LibRaw, OpenEXR and libwebp. Each is loaded when a file first needs
// it. Their functions may be called on several threads at once, and throw InputErrors that give the cause.
#pragma once

#include "base/fail.h"
#include "colour/primaries.h"
#include "io/image/metadata/exif_fields.h"
#include "pixmoor/installation.h"
#include "platform/messages.h"

namespace pixmoor {

/// The library's functions that modules use. They cannot link to it, since it may be part of a program.
struct ModuleHost {
  Image (*allocate)(std::uint32_t width, std::uint32_t height, int channels, ElementType type);
  void (*parallel_for)(int count, const std::function<void(int)>& body);
  ExifField (*read_exif_field)(ExifFormat format, ByteSpan bytes, bool is_big_endian);
};
const ModuleHost& module_host();

struct RawModule {
  static constexpr const char* name = "raw";
  static constexpr const char* format = "camera raw";
  static constexpr const char* package = "libraw-dev";

  struct Picture {
    Image image;  ///< Linear light of sRGB's primaries in f16, not yet upright.
    ExifFields exif;
  };

  std::string (*library)();
  Picture (*decode)(ByteSpan bytes, const ModuleHost& host);
  void (*verify)(ByteSpan bytes, const ModuleHost& host);
};

struct ExrModule {
  static constexpr const char* name = "exr";
  static constexpr const char* format = "OpenEXR";
  static constexpr const char* package = "libopenexr-dev";

  /// The rows that are compressed together.
  static constexpr int chunk_rows = 16;

  struct Attributes {
    Chromaticities chromaticities = chromaticities_of(ColourPrimaries::bt709);
    std::map<std::string, std::string> texts;
    std::map<std::string, float> numbers;
  };
  struct Picture {
    Image image;  ///< With premultiplied alpha, if it has any.
    Attributes attributes;
    int unused_channels = 0;
  };

  std::string (*library)();
  Picture (*decode)(ByteSpan bytes, const ModuleHost& host);
  /// A file's header, and after it a blank table for the offsets of its chunks.
  Bytes (*encode_header)(const Shape& shape, const Attributes& attributes);
  /// The chunks of the rows from `top` on, which is a multiple of `chunk_rows`.
  Bytes (*encode_chunks)(const Image& rows, int top);
};

struct WebpModule {
  static constexpr const char* name = "webp";
  static constexpr const char* format = "WebP";
  static constexpr const char* package = "libwebp-dev";

  /// The spans are parts of the file's bytes.
  struct Picture {
    Image image;  ///< The first frame.
    int frames = 1;
    ByteSpan icc_profile;
    ByteSpan exif;
    ByteSpan xmp;
  };

  std::string (*library)();
  Picture (*decode)(ByteSpan bytes, const ModuleHost& host);
};

/// Throws InputError, saying what to install, if the module cannot be loaded.
template <class Module>
const Module& picture_module() try {
  static const auto* module = static_cast<const Module*>(load_module(Module::name));
  return *module;
} catch (const InputError& error) {
  fail<InputError>("{} needs a module of pixmoor: {}; {}", Module::format, error.what(),
                   platform::advice(fmt::format("install {} and build again", Module::package).c_str()));
}

}  // namespace pixmoor
