// Reads and writes OpenEXR through its module. To write in parallel, each strip is compressed on its own, and
// the strips' chunks are joined behind one header.
#include <bit>
#include <cerrno>
#include <cstring>

#include "base/integer_math.h"
#include "io/image/metadata/colour_tags.h"
#include "io/image/picture_modules.h"
#include "io/image/pixel_forms.h"
#include "io/provenance.h"
#include "platform/files.h"

namespace pixmoor {
namespace {

static_assert(std::endian::native == std::endian::little,
              "the sizes and offsets of chunks are little-endian");
static_assert(StripEncoder::strip_rows % ExrModule::chunk_rows == 0);

// With short texts, the marks that provenance_of() looks for stay near the start of the file.
constexpr std::size_t max_text_bytes = 4096;

constexpr std::array<std::pair<const char*, std::string Metadata::*>, 6> text_attributes{
    {{"cameraMake", &Metadata::camera_make},
     {"cameraModel", &Metadata::camera_model},
     {"lensModel", &Metadata::lens_model},
     {"capDate", &Metadata::taken},
     {"artist", &Metadata::artist},
     {"owner", &Metadata::copyright}}};

/// Multiplies the colours by a function of alpha, in place. OpenEXR's colours are premultiplied, and ours are
/// not.
void scale_by_alpha(const Image& image, float (*factor_of)(float)) {
  const int channels = image.channels();
  with_sample_type(image.shape().type, [&]<class T>(T /*type*/) {
    for (int y = 0; y < image.height(); ++y) {
      T* pixel = image.row<T>(y);
      for (int x = 0; x < image.width(); ++x, pixel += channels) {
        const float alpha = pixel[channels - 1];
        for (int c = 0; c < channels - 1 && alpha < 1; ++c)
          pixel[c] = static_cast<T>(pixel[c] * factor_of(alpha));
      }
    }
  });
}

ExrModule::Attributes attributes_of(const Metadata& metadata) {
  ExrModule::Attributes attributes{chromaticities_of(metadata), {{"software", software_name}}, {}};
  for (const auto& [name, field] : text_attributes) {
    if (!(metadata.*field).empty()) attributes.texts[name] = (metadata.*field).substr(0, max_text_bytes);
  }
  if (!metadata.xmp.empty()) attributes.texts["xmp"] = metadata.xmp;
  if (const std::optional<Location>& place = metadata.location) {
    attributes.numbers = {{"latitude", place->latitude}, {"longitude", place->longitude}};
    if (place->altitude_m) attributes.numbers["altitude"] = static_cast<float>(*place->altitude_m);
  }
  return attributes;
}

Tags tags_of(ExrModule::Attributes attributes, const Shape& shape) {
  ExifFields settings;
  for (const auto& [name, tag] : {std::pair{"expTime", EXIF_TAG_EXPOSURE_TIME},
                                  {"aperture", EXIF_TAG_FNUMBER},
                                  {"isoSpeed", EXIF_TAG_ISO_SPEED_RATINGS}})
    settings[{EXIF_IFD_EXIF, tag}].numbers = {attributes.numbers[name]};
  Tags tags = tags_of(settings, shape);
  for (const auto& [name, field] : text_attributes) tags.metadata.*field = attributes.texts[name];
  tag_as_linear(tags.metadata,
                shape.channels < 3 ? chromaticities_of(ColourPrimaries::bt709) : attributes.chromaticities);
  Location place{attributes.numbers["latitude"], attributes.numbers["longitude"]};
  if (attributes.numbers.contains("altitude")) place.altitude_m = attributes.numbers["altitude"];
  if (is_valid(place) && (place.latitude != 0 || place.longitude != 0)) tags.location = place;
  return tags;
}

class ExrEncoder final : public StripEncoder {
 public:
  ExrEncoder(OutputFile& file, const Shape& shape, const Metadata& metadata) : file_(file) {
    const Bytes header = module_.encode_header(shape, attributes_of(metadata));
    file.write(header);
    written_ = header.size();
    table_at_ = written_ - sizeof(std::uint64_t) * divide_up(shape.height, ExrModule::chunk_rows);
  }

  Strip encode(const Image& rows, int index) const override {
    if (rows.channels() % 2 != 0) return {module_.encode_chunks(rows, index * strip_rows)};
    const Image copy(rows.shape());
    for (int y = 0; y < rows.height(); ++y) std::copy_n(rows.row(y), copy.pitch(), copy.row(y));
    scale_by_alpha(copy, [](float alpha) { return std::max(alpha, 0.0F); });
    return {module_.encode_chunks(copy, index * strip_rows)};
  }

  void append(const Strip& strip, int /*index*/) override {
    struct {
      std::int32_t row;
      std::uint32_t bytes;
    } chunk{};
    for (std::size_t at = 0; at < strip.bytes.size(); at += sizeof chunk + chunk.bytes) {
      std::memcpy(&chunk, &strip.bytes[at], sizeof chunk);
      offsets_.push_back(written_ + at);
    }
    file_.write(strip.bytes);
    written_ += strip.bytes.size();
  }

  void finish() override {
    if (platform::seek(file_.handle(), static_cast<std::int64_t>(table_at_), SEEK_SET) < 0) file_.fail(errno);
    file_.write({reinterpret_cast<const std::uint8_t*>(offsets_.data()), std::span(offsets_).size_bytes()});
  }

 private:
  const ExrModule& module_ = picture_module<ExrModule>();
  OutputFile& file_;
  std::uint64_t written_ = 0;
  std::uint64_t table_at_ = 0;
  std::vector<std::uint64_t> offsets_;
};

}  // namespace

Decoded decode_exr(ByteSpan bytes) {
  const auto [image, attributes, unused_channels] = picture_module<ExrModule>().decode(bytes, module_host());
  if (image.channels() % 2 == 0) scale_by_alpha(image, [](float alpha) { return alpha > 0 ? 1 / alpha : 1; });
  Tags tags = tags_of(attributes, image.shape());
  tags.unused_channels = unused_channels;
  return {image, std::move(tags)};
}

bool is_own_exr(ByteSpan start) {
  // An attribute is its name, its type, its length in four bytes, and its value.
  const std::string attribute =
      fmt::format("software{0}string{0}{1:c}{0}{0}{0}{2}", '\0', std::strlen(software_name), software_name);
  return as_text(start).find(attribute) != std::string_view::npos;
}

void require_exr_module(const std::filesystem::path& path) try {
  picture_module<ExrModule>();
} catch (const InputError& error) {
  fail<InputError>("{}: {}", path.string(), error.what());
}

std::unique_ptr<StripEncoder> start_exr(OutputFile& file, const Shape& shape, const Metadata& metadata) {
  return std::make_unique<ExrEncoder>(file, shape, metadata);
}

}  // namespace pixmoor
