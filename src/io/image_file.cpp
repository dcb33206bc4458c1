#include "pixmoor/image_file.h"

#include "io/codec.h"
#include "io/exif.h"
#include "runtime/fail.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

namespace fs = std::filesystem;

/// Puts the file's name before the message of an error from `work`.
template <class Work>
auto naming(const fs::path& path, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    fail<InputError>("{}: {}", path.string(), error.what());
  } catch (const ResourceError& error) {
    fail<ResourceError>("{}: {}", path.string(), error.what());
  }
}

void require_known_format(const fs::path& path, const Bytes& bytes) {
  if (bytes.empty()) fail<InputError>("{}: the file is empty", path.string());
  if (!is_jpeg(bytes) && !is_png(bytes)) fail<InputError>("{}: it is not a JPEG or PNG image", path.string());
}

}  // namespace

Image allocate_decoded(std::uint32_t width, std::uint32_t height, int channels) {
  constexpr std::uint64_t max_megapixels = 1000;
  if (std::uint64_t{width} * height > max_megapixels * 1'000'000) {
    fail<InputError>("its header claims {}x{} pixels, over the limit of {} megapixels", width, height,
                     max_megapixels);
  }
  return Image({static_cast<int>(width), static_cast<int>(height), channels});
}

Photo read_photo(const fs::path& path) {
  // A look at the start spares reading a whole video that was named by mistake. A pipe can be read only once.
  std::error_code ignored;
  if (!fs::is_fifo(path, ignored)) require_known_format(path, read_file(path, signature_bytes));
  const Bytes bytes = read_file(path);
  require_known_format(path, bytes);
  return naming(path, [&] {
    const Decoded decoded = is_jpeg(bytes) ? decode_jpeg(bytes) : decode_png(bytes);
    const ExifFacts exif = read_exif(decoded.exif, decoded.image.shape());
    return Photo{make_upright(decoded.image, exif.orientation), path.string(), exif.focal_px};
  });
}

void require_writable_image(const fs::path& path) {
  const std::string extension = lowercase_extension(path);
  if (extension != ".jpg" && extension != ".jpeg" && extension != ".png") {
    fail<InputError>("{}: the name must end in .jpg, .jpeg or .png", path.string());
  }
  require_writable(path);
}

void write_image(const fs::path& path, const Image& image, int jpeg_quality) {
  require_writable_image(path);
  write_file(
      path, naming(path, [&] {
        const Shape& shape = image.shape();
        if (shape.empty() || shape.type != ElementType::u8 || (shape.channels != 1 && shape.channels != 3)) {
          fail<InputError>("cannot write {}; expected pixels of 1 or 3 channels of u8", describe(shape));
        }
        if (jpeg_quality < 1 || jpeg_quality > 100) {
          fail<InputError>("the JPEG quality is {}; expected 1 to 100", jpeg_quality);
        }
        return lowercase_extension(path) == ".png" ? encode_png(image) : encode_jpeg(image, jpeg_quality);
      }));
}

}  // namespace pixmoor
