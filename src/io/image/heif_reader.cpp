// Reads HEIC and AVIF through libheif. That library is large and links GPL encoders, so it is loaded only
// when such a file is read. Where the system's is too old, a newer one may lie among pixmoor's modules.
#include <libheif/heif.h>

#include <algorithm>

#include "base/module.h"
#include "base/shared_library.h"
#include "colour/colour_codes.h"
#include "io/image/metadata/colour_tags.h"
#include "io/image/metadata/exif.h"
#include "platform/messages.h"

// clang-format off
#define PIXMOOR_HEIF_FUNCTIONS(X) \
  X(heif_get_version) X(heif_context_alloc) X(heif_context_free) X(heif_context_read_from_memory_without_copy) \
  X(heif_context_get_primary_image_handle) X(heif_image_handle_release) X(heif_image_handle_has_alpha_channel) \
  X(heif_image_handle_get_width) X(heif_image_handle_get_height) X(heif_image_handle_get_luma_bits_per_pixel) \
  X(heif_image_handle_get_list_of_metadata_block_IDs) X(heif_image_handle_get_metadata_size) \
  X(heif_image_handle_get_metadata) X(heif_image_handle_get_raw_color_profile_size) \
  X(heif_image_handle_get_raw_color_profile) X(heif_decode_image) X(heif_image_release) X(heif_image_get_width) \
  X(heif_image_get_height) X(heif_image_get_plane_readonly) X(heif_image_get_bits_per_pixel_range) \
  X(heif_get_version_number) X(heif_image_handle_get_nclx_color_profile) X(heif_image_get_nclx_color_profile) \
  X(heif_nclx_color_profile_free)
// clang-format on

namespace pixmoor {
namespace {

/// Empty if there is none, or if the process has the system's already, to which the plug-ins would then bind.
std::filesystem::path own_libheif() {
  const std::string file = platform::library_file("heif", 1);
  return platform::is_loaded(file) ? "" : find_among_modules(file);
}

void load_own_decoders(const SharedLibrary& library) {
  heif_error (*load_plugin)(const char*, const void**) = nullptr;
  library.load(load_plugin, "heif_load_plugin");
  for (const char* codec : {"libde265", "dav1d"}) {
    // If one fails to load, only the files that need it fail.
    const void* plugin = nullptr;
    const std::filesystem::path path = find_among_modules(platform::module_file("libheif", codec));
    if (!path.empty()) load_plugin(path.string().c_str(), &plugin);
  }
}

struct Functions {
  Functions() try {
    const std::filesystem::path own = own_libheif();
    const SharedLibrary library(
        own.empty() ? platform::library_file("heif", 1) : own.string(),
        platform::advice("install libheif1 to read HEIC, or convert the file to JPEG"));
    PIXMOOR_HEIF_FUNCTIONS(PIXMOOR_LOAD_FUNCTION)
    // From version 1.14 on, this loads the system's decoders.
    heif_error (*start)(void*) = nullptr;
    library.load_if_present(start, "heif_init");
    if (start != nullptr) start(nullptr);
    if (!own.empty()) load_own_decoders(library);
  } catch (const DeviceError& error) {
    throw InputError(error.what());
  }
  PIXMOOR_HEIF_FUNCTIONS(PIXMOOR_DECLARE_FUNCTION)
};

const Functions& api() {
  static const Functions functions;
  return functions;
}

/// Before version 1.18, libheif takes the gain maps of recent phones for damage.
bool is_old() { return api().heif_get_version_number() < (1U << 24 | 18U << 16); }

void check(const heif_error& error) {
  if (error.code == heif_error_Ok) return;
  std::string_view message = error.message;
  message = message.substr(0, message.find('\n'));
  const auto says = [&](std::string_view part) { return message.find(part) != std::string_view::npos; };
  constexpr int plugin_loading_error = 11;  // It has no name before version 1.14.
  if (static_cast<int>(error.code) == plugin_loading_error ||
      error.subcode == heif_suberror_Unsupported_codec) {
    fail<InputError>("libheif {} has no decoder for this file; {}", api().heif_get_version(),
                     platform::advice("install its plug-in with libde265 for HEIC, or with dav1d for AVIF",
                                      "convert it to JPEG"));
  }
  if (error.code == heif_error_Unsupported_feature ||
      (is_old() && (says("auxiliary image references") || says("not correctly assigned")))) {
    fail<InputError>("libheif {} is too old for this file ({}); install {}, or convert the file to JPEG",
                     api().heif_get_version(), message, is_old() ? "1.18 or later" : "a newer one");
  }
  fail<InputError>("bad or truncated HEIC: {}", message);
}

template <class T, class Release>
std::unique_ptr<T, Release> owning(T* object, Release release) {
  if (object == nullptr) throw std::bad_alloc();
  return {object, release};
}

// The tiles of a grid may have the nclx box in place of the grid, and then only the decoded image has it.
ColourEncoding read_nclx(const heif_image_handle* handle, const heif_image* decoded) {
  heif_color_profile_nclx* nclx = nullptr;
  if (api().heif_image_handle_get_nclx_color_profile(handle, &nclx).code != heif_error_Ok &&
      api().heif_image_get_nclx_color_profile(decoded, &nclx).code != heif_error_Ok)
    return {};
  const auto owner = owning(nclx, api().heif_nclx_color_profile_free);
  return encoding_of({nclx->color_primaries, nclx->transfer_characteristics});
}

Tags read_tags(const heif_image_handle* handle, const heif_image* decoded, const Shape& shape) {
  Tags tags;
  heif_item_id id = 0;
  if (api().heif_image_handle_get_list_of_metadata_block_IDs(handle, "Exif", &id, 1) > 0) {
    Bytes block(api().heif_image_handle_get_metadata_size(handle, id));
    // The block starts with a four-byte offset, from the end of those bytes to the TIFF header.
    if (block.size() > 4 &&
        api().heif_image_handle_get_metadata(handle, id, block.data()).code == heif_error_Ok) {
      tags = read_exif(
          ByteSpan(block).subspan(std::min<std::size_t>(block.size(), 4 + (block[2] << 8 | block[3]))),
          shape);
    }
  }
  tags.orientation = 1;  // libheif has applied the container's own orientation
  if (const ColourEncoding stated = read_nclx(handle, decoded); !is_plain_srgb(stated))
    tags.metadata.encoding = stated;
  Bytes profile(api().heif_image_handle_get_raw_color_profile_size(handle));
  if (!profile.empty()) check(api().heif_image_handle_get_raw_color_profile(handle, profile.data()));
  adopt_profile(tags, profile);
  return tags;
}

void copy_pixels(const heif_image* decoded, const Image& image) {
  int stride = 0;
  const std::uint8_t* plane = api().heif_image_get_plane_readonly(decoded, heif_channel_interleaved, &stride);
  const int bits = api().heif_image_get_bits_per_pixel_range(decoded, heif_channel_interleaved);
  if (plane == nullptr || bits < 8 || bits > 16) fail<InputError>("the HEIC has no pixels of 8 to 16 bits");
  for (int y = 0; y < image.height(); ++y, plane += stride) {
    std::copy_n(plane, image.pitch(), image.row(y));
    if (image.shape().type == ElementType::u8) continue;
    for (std::uint16_t& value : std::span(image.row<std::uint16_t>(y), image.pitch() / 2)) {
      value = value << (16 - bits) | value >> (2 * bits - 16);
    }
  }
}

}  // namespace

std::string heif_library() try {
  return fmt::format("libheif {}{}", api().heif_get_version(),
                     is_old() ? ", which is too old for recent iPhones" : "");
} catch (const InputError& error) {
  return error.what();
}

Decoded decode_heif(ByteSpan bytes) {
  const auto context = owning(api().heif_context_alloc(), api().heif_context_free);
  check(api().heif_context_read_from_memory_without_copy(context.get(), bytes.data(), bytes.size(), nullptr));
  heif_image_handle* primary = nullptr;
  check(api().heif_context_get_primary_image_handle(context.get(), &primary));
  const auto handle = owning(primary, api().heif_image_handle_release);

  const bool has_alpha = api().heif_image_handle_has_alpha_channel(primary) != 0;
  const bool is_deep = api().heif_image_handle_get_luma_bits_per_pixel(primary) > 8;
  const auto allocate = [&](int width, int height) {
    return allocate_decoded(width, height, has_alpha ? 4 : 3, is_deep ? ElementType::u16 : ElementType::u8);
  };
  allocate(api().heif_image_handle_get_width(primary),
           api().heif_image_handle_get_height(primary));  // checks the size
  const heif_chroma form =
      is_deep ? (has_alpha ? heif_chroma_interleaved_RRGGBBAA_LE : heif_chroma_interleaved_RRGGBB_LE)
              : (has_alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB);
  heif_image* pixels = nullptr;
  check(api().heif_decode_image(primary, &pixels, heif_colorspace_RGB, form, nullptr));
  const auto decoded = owning(pixels, api().heif_image_release);
  const Image image = allocate(api().heif_image_get_width(pixels, heif_channel_interleaved),
                               api().heif_image_get_height(pixels, heif_channel_interleaved));
  copy_pixels(pixels, image);
  return {image, read_tags(primary, pixels, image.shape())};
}

}  // namespace pixmoor
