#include <cstdlib>
#include <cstring>

#include "io/image/jpeg/jpeg_padding.h"
#include "io/image/metadata/colour_tags.h"
#include "io/image/metadata/exif.h"
#include "io/image/metadata/xmp.h"

namespace pixmoor {
namespace {

using jpeg::Decoder;

/// What follows `prefix` in the first segment that starts with it.
ByteSpan find_segment(jpeg_saved_marker_ptr marker, std::string_view prefix) {
  for (; marker != nullptr; marker = marker->next) {
    if (marker->data_length > prefix.size() && std::memcmp(marker->data, prefix.data(), prefix.size()) == 0) {
      return {marker->data + prefix.size(), marker->data + marker->data_length};
    }
  }
  return {};
}

/// Whether the `count` bytes before the marker at the end of `read` are all zero.
bool ends_in_zeros(ByteSpan read, std::size_t count) {
  const std::string_view text = as_text(read.first(read.size() - 1));
  const std::size_t marker = text.find_last_not_of('\xFF') + 1;
  return count <= marker && text.find_first_not_of('\0', marker - count) == marker;
}

/// Decodes the rows, and reads on to the end marker. Only there does libjpeg notice that damage has made it
/// miscount the blocks.
Image read_pixels(Decoder& codec, ByteSpan bytes) {
  const ByteSpan scan = bytes.last(codec.src->bytes_in_buffer);
  codec.trap.skipped_bytes = 0;  // stray bytes between the headers harm no pixel
  codec.trap.run([&] { jpeg_calc_output_dimensions(&codec); });
  Image image = allocate_decoded(codec.output_width, codec.output_height, codec.output_components);
  std::vector<JSAMPROW> rows = jpeg::row_pointers(image);
  codec.trap.run([&] { jpeg_start_decompress(&codec); });
  const jpeg::ScanLayout layout(codec);
  codec.trap.run([&] {
    while (codec.output_scanline < codec.output_height) {
      jpeg_read_scanlines(&codec, &rows[codec.output_scanline], codec.output_height - codec.output_scanline);
    }
  });
  try {
    codec.trap.run([&] { jpeg_finish_decompress(&codec); });
    const std::size_t skipped = codec.trap.skipped_bytes;
    if (skipped == 0 || ends_in_zeros(bytes.first(bytes.size() - codec.src->bytes_in_buffer), skipped))
      return image;
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): padding may look like a marker, or have none
                                 // after it
  }
  if (!jpeg::is_only_padded(layout, scan))
    fail<InputError>("the JPEG is damaged: its compressed data does not end where its pixels do");
  return image;
}

}  // namespace

Tags jpeg::read_header(Decoder& codec, ByteSpan bytes) {
  JOCTET* profile = nullptr;
  unsigned profile_size = 0;
  codec.trap.run([&] {
    jpeg_create_decompress(&codec);
    jpeg_mem_src(&codec, bytes.data(), bytes.size());
    jpeg_save_markers(&codec, JPEG_APP0 + 1, 0xFFFF);
    jpeg_save_markers(&codec, JPEG_APP0 + 2, 0xFFFF);
    jpeg_read_header(&codec, TRUE);
    jpeg_read_icc_profile(&codec, &profile, &profile_size);
  });
  const std::unique_ptr<JOCTET, decltype(&std::free)> owner(profile, std::free);
  Tags tags = read_exif(find_segment(codec.marker_list, exif_prefix),
                        {static_cast<int>(codec.image_width), static_cast<int>(codec.image_height)});
  if (codec.density_unit != 0) tags.dpi = to_dpi(codec.X_density, codec.Y_density, codec.density_unit + 1);
  adopt_profile(tags, {profile, profile_size});
  tags.metadata.gimbal_degrees = read_gimbal_degrees(as_text(find_segment(codec.marker_list, xmp_prefix)));
  return tags;
}

std::string jpeg_library() {
  constexpr int version = LIBJPEG_TURBO_VERSION_NUMBER;
  return fmt::format("libjpeg-turbo {}.{}.{}", version / 1000000, version / 1000 % 1000, version % 1000);
}

Tags read_jpeg_tags(ByteSpan bytes) {
  Decoder codec;
  return read_header(codec, bytes);
}

Decoded decode_jpeg(ByteSpan bytes) {
  Decoder codec;
  Tags tags = read_header(codec, bytes);
  const int channels = codec.num_components == 1 || codec.num_components == 4 ? codec.num_components : 3;
  codec.out_color_space = channels == 1 ? JCS_GRAYSCALE : channels == 3 ? JCS_RGB : JCS_CMYK;
  Image image = read_pixels(codec, bytes);
  if (channels == 4) image = cmyk_to_rgb(image, codec.saw_Adobe_marker != FALSE, tags);
  return {image, std::move(tags)};
}

}  // namespace pixmoor
