#include <algorithm>

#include "base/fail.h"
#include "colour/icc.h"
#include "io/image/metadata/colour_tags.h"
#include "io/image/pixel_forms.h"
#include "io/image/tiff/tiff_exif.h"
#include "io/image/tiff/tiff_pages.h"
#include "io/image/tiff/tiff_samples.h"
#include "platform/files.h"

namespace pixmoor {
namespace {

using tiff::File;
using tiff::refuse;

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
bool last_channel_looks_like_alpha(const Image& image, int bits) {
  const float white = is_float(image.shape().type) ? 1 : static_cast<float>((1 << std::min(bits, 16)) - 1);
  std::int64_t opaque = 0;
  std::int64_t clear = 0;
  with_sample_type(image.shape().type, [&]<class T>(T /*type*/) {
    for (const T* pixel = image.row<T>(0); pixel != image.row<T>(image.height()); pixel += image.channels()) {
      const float value = pixel[image.channels() - 1];
      opaque += value == white ? 1 : 0;
      clear += value == 0 ? 1 : 0;
    }
  });
  const std::int64_t between = std::int64_t{image.width()} * image.height() - opaque - clear;
  return opaque > between;
}

Image read_colours_and_alpha(const File& file, int colours, int samples, int bits) {
  std::uint16_t extra_count = 0;
  const std::uint16_t* extras = nullptr;
  TIFFGetFieldDefaulted(file.handle, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
  const bool states_alpha = extra_count > 0 && extras[0] != EXTRASAMPLE_UNSPECIFIED;
  // Some programs leave an alpha channel unlabelled, so a single extra channel may be alpha. Several
  // unlabelled ones are an editor's saved selections.
  const bool may_have_alpha = colours < 4 && samples > colours && (states_alpha || samples == colours + 1);
  const Image image = tiff::read_samples(file, 0, colours + (may_have_alpha ? 1 : 0));
  // Python's tifffile, which saves many a microscope's pictures, labels any fourth channel as alpha.
  const char* software = file.get<const char*>(TIFFTAG_SOFTWARE);
  const bool is_sure =
      states_alpha && (software == nullptr || !std::string_view(software).starts_with("tifffile"));
  const bool is_measured = may_have_alpha && !is_sure && !last_channel_looks_like_alpha(image, bits);
  return is_measured ? converted(image, colours, image.shape().type) : image;
}

void read_profile(const File& file, Tags& tags) {
  std::uint32_t size = 0;
  const std::uint8_t* profile = nullptr;
  if (TIFFGetField(file.handle, TIFFTAG_ICCPROFILE, &size, &profile) != 0)
    adopt_profile(tags, {profile, size});
}

// Floats are linear light, unless their profile has curves, as when an editor saves what it shows.
Image as_linear_light(Image floats, Metadata& metadata) {
  if (has_icc_curves(metadata.icc_profile, floats.channels())) {
    floats = converted(floats, floats.channels(), ElementType::f32);
    undo_icc_curves(metadata.icc_profile, floats);
  }
  tag_as_linear(metadata, chromaticities_of(metadata));
  return floats;
}

/// Reads the present page. It sets the tags of colour, and the number of unused channels.
Image read_pixels(const File& file, Tags& tags) {
  read_profile(file, tags);
  const int bits = file.get<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const int photometric = file.get<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
  const int colours = photometric == PHOTOMETRIC_SEPARATED    ? 4
                      : photometric == PHOTOMETRIC_RGB        ? 3
                      : photometric <= PHOTOMETRIC_MINISBLACK ? 1
                                                              : 0;
  const int samples = file.get<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  if (colours == 0 || samples < colours || bits < 8) {
    return read_through_rgba(file, file.get<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                             file.get<std::uint32_t>(TIFFTAG_IMAGELENGTH));
  }
  const Image image = read_colours_and_alpha(file, colours, samples, bits);
  tags.unused_channels = samples - image.channels();
  if (colours < 4) return tiff::has_float_samples(file) ? as_linear_light(image, tags.metadata) : image;
  if (is_float(image.shape().type) || (bits != 8 && bits != 16))
    fail<InputError>("CMYK is read only as integers of 8 or 16 bits");
  return cmyk_to_rgb(image, false, tags);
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

bool is_page(const File& file) {
  return (file.get<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0;
}

// Walks through the directories. Pages of another form than the first, such as a label, are no planes.
void read_stack(const File& file, const Shape& stored, const StackDescription& description, Tags& tags) {
  const auto form = form_of(file);
  const int samples = tags.unused_channels > 0 ? file.get<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) : 0;
  std::vector<std::uint64_t> directories{TIFFCurrentDirOffset(file.handle)};
  while (TIFFLastDirectory(file.handle) == 0 && TIFFReadDirectory(file.handle) != 0) {
    if (!is_page(file)) continue;
    ++tags.pages;
    if (form_of(file) == form) directories.push_back(TIFFCurrentDirOffset(file.handle));
  }
  tags.stack = arrange_planes(directories, samples, stored.channels < 3 ? 1 : 3, description);
  tags.stack.other_pages = tags.pages - static_cast<int>(directories.size());
}

Tags read_exif_tags(const File& file) {
  ExifFields fields = tiff::read_exif_fields(file);
  fields.try_emplace({EXIF_IFD_EXIF, EXIF_TAG_DATE_TIME_ORIGINAL}, fields[{EXIF_IFD_0, EXIF_TAG_DATE_TIME}]);
  const auto side = [&](ttag_t tag) { return static_cast<int>(file.get<std::uint32_t>(tag) & INT32_MAX); };
  Tags tags = tags_of(fields, {side(TIFFTAG_IMAGEWIDTH), side(TIFFTAG_IMAGELENGTH)});
  tags.orientation = orientation_of(file);
  return tags;
}

// Call it after reading the pixels, since it moves the file to another directory.
void read_pages(const File& file, const Shape& stored, Tags& tags) {
  const char* given = file.get<const char*>(TIFFTAG_IMAGEDESCRIPTION);
  const std::string text = given != nullptr ? given : "";
  const StackDescription description = read_stack_description(text);
  read_pixel_size(file, description, tags);
  read_stack(file, stored, description, tags);
  // ImageJ gives a very large stack only its first directory.
  if (text.starts_with("ImageJ=") && tags.pages == 1) tags.pages = description.axes.count();
}

}  // namespace

Decoded decode_tiff(ByteSpan bytes) {
  File file(tiff::MemoryFile{bytes}, "r");
  if (file.handle == nullptr) refuse(file);
  if (file.get<const std::uint8_t*>(TIFFTAG_DNGVERSION) != nullptr) return decode_raw(bytes);
  Tags tags = read_exif_tags(file);
  file.error = {};  // damaged EXIF harms no pixel
  const Image image = read_pixels(file, tags);
  if (file.has_damaged_jpeg) refuse(file);
  read_pages(file, image.shape(), tags);
  return {image, std::move(tags)};
}

Decoded decode_tiff_plane(const std::filesystem::path& path, const PlaneAddress& plane) {
  const OpenFile stream(platform::open_file(path, platform::Opening::read));
  if (!stream) fail<InputError>("it can no longer be opened");
  const File file(stream.get(), "r");
  if (file.handle == nullptr || TIFFSetSubDirectory(file.handle, plane.directory) == 0 ||
      plane.sample >= file.get<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL))
    refuse(file);
  Tags tags;
  Decoded decoded{plane.sample < 0 ? read_pixels(file, tags) : tiff::read_samples(file, plane.sample, 1), {}};
  if (file.has_damaged_jpeg) refuse(file);
  decoded.tags.orientation = orientation_of(file);
  read_pixel_size(file, {}, decoded.tags);
  if (tiff::has_float_samples(file)) decoded.tags.metadata.encoding.transfer = TransferCurve::linear;
  return decoded;
}

std::vector<std::uint64_t> tiff_page_directories(const std::filesystem::path& path) {
  const OpenFile stream(platform::open_file(path, platform::Opening::read));
  if (!stream) return {};
  const File file(stream.get(), "r");
  if (file.handle == nullptr || file.get<const std::uint8_t*>(TIFFTAG_DNGVERSION) != nullptr) return {};
  std::vector<std::uint64_t> directories{TIFFCurrentDirOffset(file.handle)};
  while (directories.back() != 0 && TIFFLastDirectory(file.handle) == 0) {
    if (TIFFReadDirectory(file.handle) == 0) {
      directories.push_back(0);
    } else if (is_page(file)) {
      directories.push_back(TIFFCurrentDirOffset(file.handle));
    }
  }
  return directories;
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
