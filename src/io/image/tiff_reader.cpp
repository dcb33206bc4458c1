#include <algorithm>
#include <cstring>

#include "base/fail.h"
#include "io/image/exif.h"
#include "io/image/file_kind.h"
#include "io/image/libtiff.h"
#include "io/image/pixel_forms.h"
#include "platform/files.h"

namespace pixmoor {
namespace {

using tiff::File;

[[noreturn]] void refuse(const File& file) {
  fail<InputError>("the TIFF is damaged or truncated: {}",
                   file.error[0] != '\0' ? file.error.data() : "it lacks data");
}

/// The strips or tiles that a file's samples are cut into.
struct Pieces {
  Pieces(const File& file, const Shape& shape)
      : are_tiles(TIFFIsTiled(file.handle) != 0),
        width(are_tiles ? file.get<std::uint32_t>(TIFFTAG_TILEWIDTH) : shape.width),
        height(are_tiles
                   ? file.get<std::uint32_t>(TIFFTAG_TILELENGTH)
                   : std::min<std::uint32_t>(file.get<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), shape.height)),
        samples(file.get<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE
                    ? 1
                    : file.get<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)) {}

  bool are_tiles;
  std::uint32_t width;
  std::uint32_t height;
  int samples;  ///< How many of a pixel's samples one piece holds.
};

// Copies from the piece's sample `skipped` on, to the image's channel `plane` on.
void place(const Image& piece, const Image& image, int left, int top, int plane, int skipped) {
  const std::size_t element = element_bytes(image.shape().type);
  const std::size_t kept = std::min(piece.channels() - skipped, image.channels() - plane) * element;
  const int width = std::min(piece.width(), image.width() - left);
  for (int y = 0; y < std::min(piece.height(), image.height() - top); ++y) {
    std::uint8_t* out = image.row(top + y) + left * image.shape().pixel_bytes() + plane * element;
    if (piece.channels() == image.channels()) {
      std::memcpy(out, piece.row(y), width * kept);
      continue;
    }
    for (int x = 0; x < width; ++x) {
      std::memcpy(out + x * image.shape().pixel_bytes(),
                  piece.row(y) + x * piece.shape().pixel_bytes() + skipped * element, kept);
    }
  }
}

// Fills the image's channels with the samples of each pixel from `first` on, unconverted.
void read_samples(const File& file, const Image& image, int first = 0) {
  const Pieces pieces(file, image.shape());
  if (pieces.samples > 64) fail<InputError>("the TIFF has {} samples a pixel", pieces.samples);
  const Image piece = allocate_decoded(pieces.width, pieces.height, pieces.samples, image.shape().type);
  for (int plane = 0; plane < image.channels(); plane += pieces.samples) {
    const int stored = pieces.samples == 1 ? first + plane : 0;
    for (int top = 0; top < image.height(); top += piece.height()) {
      for (int left = 0; left < image.width(); left += piece.width()) {
        const int rows = pieces.are_tiles ? piece.height() : std::min(piece.height(), image.height() - top);
        const auto wanted = static_cast<tmsize_t>(piece.pitch() * rows);
        const tmsize_t got =
            pieces.are_tiles
                ? TIFFReadEncodedTile(file.handle, TIFFComputeTile(file.handle, left, top, 0, stored),
                                      piece.row(0), wanted)
                : TIFFReadEncodedStrip(file.handle, TIFFComputeStrip(file.handle, top, stored), piece.row(0),
                                       wanted);
        if (got != wanted) refuse(file);
        place(piece, image, left, top, plane, first % pieces.samples);
      }
    }
  }
}

// Reads the less common forms, such as palettes, YCbCr and fewer than 8 bits, through libtiff's RGBA
// interface.
Image read_through_rgba(const File& file, std::uint32_t width, std::uint32_t height) {
  std::array<char, 1024> why{};
  if (TIFFRGBAImageOK(file.handle, why.data()) == 0)
    fail<InputError>("this kind of TIFF is not read: {}", why.data());
  Image image = allocate_decoded(width, height, 4);
  // Asking for the stored orientation leaves the pixels as they lie.
  if (TIFFReadRGBAImageOriented(file.handle, width, height, image.row<std::uint32_t>(0),
                                file.get<std::uint16_t>(TIFFTAG_ORIENTATION), 1) == 0) {
    refuse(file);
  }
  return image;
}

// Guesses whether the last channel is alpha, which is mostly fully opaque or fully clear. A measured channel,
// such as a second dye or infrared, takes values in between.
bool last_channel_looks_like_alpha(const Image& image) {
  const std::size_t pixel_bytes = image.shape().pixel_bytes();
  const std::size_t sample_bytes = element_bytes(image.shape().type);
  std::int64_t opaque = 0;
  std::int64_t clear = 0;
  for (const std::uint8_t* pixel = image.row(0); pixel != image.row(image.height()); pixel += pixel_bytes) {
    const ByteSpan sample(pixel + pixel_bytes - sample_bytes, sample_bytes);
    opaque += (sample.front() & sample.back()) == 0xFF ? 1 : 0;
    clear += (sample.front() | sample.back()) == 0 ? 1 : 0;
  }
  const std::int64_t between = std::int64_t{image.width()} * image.height() - opaque - clear;
  return opaque > between;
}

void invert_if_white_is_zero(const File& file, const Image& image) {
  if (file.get<std::uint16_t>(TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_MINISWHITE) return;
  const Shape& shape = image.shape();
  for (std::uint8_t* pixel = image.row(0); pixel != image.row(shape.height); pixel += shape.pixel_bytes())
    std::transform(pixel, pixel + element_bytes(shape.type), pixel, std::bit_not());
}

Image read_pixels(const File& file, int& unused_channels) {
  const auto width = file.get<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
  const auto height = file.get<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  const int bits = file.get<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const int format = file.get<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  if (bits > 16 || (format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID)) {
    fail<InputError>("the TIFF has signed, floating-point or 32-bit samples; save it with 8 or 16 bits");
  }
  const int photometric = file.get<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
  const int colours = photometric == PHOTOMETRIC_SEPARATED    ? 4
                      : photometric == PHOTOMETRIC_RGB        ? 3
                      : photometric <= PHOTOMETRIC_MINISBLACK ? 1
                                                              : 0;
  const int samples = file.get<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  if (colours == 0 || samples < colours || bits % 8 != 0) return read_through_rgba(file, width, height);

  std::uint16_t extra_count = 0;
  const std::uint16_t* extras = nullptr;
  TIFFGetFieldDefaulted(file.handle, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
  const bool states_alpha = extra_count > 0 && extras[0] != EXTRASAMPLE_UNSPECIFIED;
  // Some programs leave an alpha channel unlabelled, so a single extra channel may be alpha. Several
  // unlabelled ones are an editor's saved selections.
  const bool may_have_alpha = colours < 4 && samples > colours && (states_alpha || samples == colours + 1);
  Image image = allocate_decoded(width, height, colours + (may_have_alpha ? 1 : 0),
                                 bits == 16 ? ElementType::u16 : ElementType::u8);
  read_samples(file, image);
  // Python's tifffile, which saves many a microscope's pictures, labels any fourth channel as alpha.
  const char* software = file.get<const char*>(TIFFTAG_SOFTWARE);
  const bool is_sure =
      states_alpha && (software == nullptr || !std::string_view(software).starts_with("tifffile"));
  if (may_have_alpha && !is_sure && !last_channel_looks_like_alpha(image))
    image = converted(image, colours, image.shape().type);
  unused_channels = samples - image.channels();
  invert_if_white_is_zero(file, image);
  return colours == 4 ? cmyk_to_rgb(image, false) : image;
}

int orientation_of(const File& file) {
  return std::clamp<int>(file.get<std::uint16_t>(TIFFTAG_ORIENTATION), 1, 8);
}

/// What the pages of a stack have in common.
auto form_of(const File& file) {
  const auto small = [&](ttag_t tag) { return std::uint32_t{file.get<std::uint16_t>(tag)}; };
  return std::array{file.get<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                    file.get<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                    small(TIFFTAG_BITSPERSAMPLE),
                    small(TIFFTAG_SAMPLESPERPIXEL),
                    small(TIFFTAG_SAMPLEFORMAT),
                    small(TIFFTAG_ORIENTATION)};
}

void read_pixel_size(const File& file, const StackDescription& description, Tags& tags) {
  const std::array<double, 2> resolution{file.get<float>(TIFFTAG_XRESOLUTION),
                                         file.get<float>(TIFFTAG_YRESOLUTION)};
  tags.dpi = to_dpi(resolution[0], resolution[1], file.get<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT));
  std::array<double, 2> size = description.pixel_size_um;
  if (description.resolution_unit_um > 0 && resolution[0] > 0 && resolution[1] > 0)
    size = {description.resolution_unit_um / resolution[0], description.resolution_unit_um / resolution[1]};
  if (size[0] > 0) tags.metadata.pixel_size_um = {size[0], size[1] > 0 ? size[1] : size[0]};
}

// Walks through the directories. Pages of another form than the first, such as a label, are no planes.
void read_stack(const File& file, const Shape& stored, const StackDescription& description, Tags& tags) {
  const auto form = form_of(file);
  const int samples = tags.unused_channels > 0 ? file.get<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) : 0;
  std::vector<std::uint64_t> directories{TIFFCurrentDirOffset(file.handle)};
  while (TIFFLastDirectory(file.handle) == 0 && TIFFReadDirectory(file.handle) != 0) {
    if ((file.get<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0)
      continue;
    ++tags.pages;
    if (form_of(file) == form) directories.push_back(TIFFCurrentDirOffset(file.handle));
  }
  tags.stack = arrange_planes(directories, samples, stored.channels < 3 ? 1 : 3, description);
  tags.stack.other_pages = tags.pages - static_cast<int>(directories.size());
}

// Call it after reading the pixels, since it moves the file to another directory.
Tags read_tags(const File& file, const Shape& stored, int unused_channels) {
  Tags tags;
  tags.orientation = orientation_of(file);
  tags.unused_channels = unused_channels;
  const auto read_text = [&](ttag_t tag, std::string& field) {
    if (const char* text = file.get<const char*>(tag)) field = text;
  };
  for (const auto& [tag, field] : tiff::text_tags) read_text(tag, tags.metadata.*field);
  std::uint32_t size = 0;
  const std::uint8_t* profile = nullptr;
  if (TIFFGetField(file.handle, TIFFTAG_ICCPROFILE, &size, &profile) != 0)
    tags.metadata.icc_profile.assign(profile, profile + size);

  std::string text;
  read_text(TIFFTAG_IMAGEDESCRIPTION, text);
  const StackDescription description = read_stack_description(text);
  read_pixel_size(file, description, tags);
  const auto exif_at = file.get<std::uint64_t>(TIFFTAG_EXIFIFD);
  read_stack(file, stored, description, tags);
  // ImageJ gives a very large stack only its first directory.
  if (text.starts_with("ImageJ=") && tags.pages == 1) tags.pages = description.axes.count();
  if (exif_at == 0 || TIFFReadEXIFDirectory(file.handle, exif_at) == 0) return tags;
  read_text(EXIFTAG_DATETIMEORIGINAL, tags.metadata.taken);
  const auto number = [&]<class T>(T /*type*/, ttag_t tag) { return static_cast<double>(file.get<T>(tag)); };
  tags.focal_px =
      FocalTags{number(std::uint16_t{}, EXIFTAG_FOCALLENGTHIN35MMFILM), number(0.0F, EXIFTAG_FOCALLENGTH),
                number(0.0F, EXIFTAG_FOCALPLANEXRESOLUTION),
                number(std::uint16_t{}, EXIFTAG_FOCALPLANERESOLUTIONUNIT),
                std::max(number(0U, EXIFTAG_PIXELXDIMENSION), number(0U, EXIFTAG_PIXELYDIMENSION))}
          .focal_px(stored);
  return tags;
}

}  // namespace

Decoded decode_tiff(ByteSpan bytes) {
  const OpenFile stream(fmemopen(const_cast<std::uint8_t*>(bytes.data()), bytes.size(), "rb"));
  if (!stream) throw std::bad_alloc();
  const File file(stream.get(), "r");
  if (file.handle == nullptr) refuse(file);
  if (file.get<const std::uint8_t*>(TIFFTAG_DNGVERSION) != nullptr)
    fail<InputError>("{}", refusal_of(FileKind::camera_raw));
  int unused_channels = 0;
  const Image image = read_pixels(file, unused_channels);
  if (file.has_damaged_jpeg) refuse(file);
  return {image, read_tags(file, image.shape(), unused_channels)};
}

Decoded decode_tiff_plane(const std::filesystem::path& path, const PlaneAddress& plane) {
  const OpenFile stream(platform::open_file(path, platform::Opening::read));
  if (!stream) fail<InputError>("it can no longer be opened");
  const File file(stream.get(), "r");
  if (file.handle == nullptr || TIFFSetSubDirectory(file.handle, plane.directory) == 0 ||
      plane.sample >= file.get<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL))
    refuse(file);
  Decoded decoded;
  decoded.tags.orientation = orientation_of(file);
  if (plane.sample < 0) {
    decoded.image = read_pixels(file, decoded.tags.unused_channels);
  } else {
    decoded.image = allocate_decoded(
        file.get<std::uint32_t>(TIFFTAG_IMAGEWIDTH), file.get<std::uint32_t>(TIFFTAG_IMAGELENGTH), 1,
        file.get<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) == 16 ? ElementType::u16 : ElementType::u8);
    read_samples(file, decoded.image, plane.sample);
    invert_if_white_is_zero(file, decoded.image);
  }
  if (file.has_damaged_jpeg) refuse(file);
  return decoded;
}

TiffAuthor read_tiff_author(const std::filesystem::path& path) {
  const OpenFile stream(platform::open_file(path, platform::Opening::read));
  if (!stream) return {};
  const File file(stream.get(), "r");
  if (file.handle == nullptr) return {};
  TiffAuthor author;
  if (const char* software = file.get<const char*>(TIFFTAG_SOFTWARE)) author.software = software;
  std::uint32_t size = 0;
  const char* xmp = nullptr;
  if (TIFFGetField(file.handle, TIFFTAG_XMLPACKET, &size, &xmp) != 0) author.xmp.assign(xmp, size);
  author.is_bilevel = file.get<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) == 1;
  return author;
}

}  // namespace pixmoor
