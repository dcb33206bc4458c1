#include "io/image/picture_modules.h"

#include "base/parallel.h"
#include "io/image/metadata/colour_tags.h"
#include "io/image/metadata/exif.h"
#include "io/image/metadata/xmp.h"

namespace pixmoor {
namespace {

template <class Module>
std::string library_of() try {
  return picture_module<Module>().library();
} catch (const InputError& error) {
  return error.what();
}

}  // namespace

const ModuleHost& module_host() {
  static constexpr ModuleHost host{allocate_decoded, parallel_for, read_exif_field};
  return host;
}

std::string webp_library() { return library_of<WebpModule>(); }
std::string exr_library() { return library_of<ExrModule>(); }
std::string raw_library() { return library_of<RawModule>(); }

Decoded decode_webp(ByteSpan bytes) {
  const WebpModule::Picture picture = picture_module<WebpModule>().decode(bytes, module_host());
  // Some programs copy JPEG's prefix into the chunk.
  const std::size_t prefix = as_text(picture.exif).starts_with(exif_prefix) ? exif_prefix.size() : 0;
  Tags tags = read_exif(picture.exif.subspan(prefix), picture.image.shape());
  adopt_profile(tags, picture.icc_profile);
  tags.metadata.gimbal_degrees = read_gimbal_degrees(as_text(picture.xmp));
  tags.pages = picture.frames;
  return {picture.image, std::move(tags)};
}

Decoded decode_raw(ByteSpan bytes) {
  RawModule::Picture picture = picture_module<RawModule>().decode(bytes, module_host());
  Tags tags = tags_of(picture.exif, picture.image.shape());
  tags.metadata.encoding = {ColourPrimaries::bt709, TransferCurve::linear};
  tags.metadata.gimbal_degrees = read_gimbal_degrees(picture.exif[{EXIF_IFD_0, EXIF_TAG_XML_PACKET}].text);
  tags.dpi = {};
  return {picture.image, std::move(tags)};
}

void verify_raw(ByteSpan bytes) { picture_module<RawModule>().verify(bytes, module_host()); }

}  // namespace pixmoor
