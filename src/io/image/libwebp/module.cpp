#include <webp/decode.h>
#include <webp/demux.h>

#include "io/image/picture_modules.h"

namespace pixmoor {
namespace {

ByteSpan chunk_of(const WebPDemuxer* file, const char* name) {
  WebPChunkIterator found{};
  if (WebPDemuxGetChunk(file, name, 1, &found) == 0) return {};
  const ByteSpan bytes(found.chunk.bytes, found.chunk.size);
  WebPDemuxReleaseChunkIterator(&found);
  return bytes;
}

WebpModule::Picture decode(ByteSpan bytes, const ModuleHost& host) {
  const WebPData data{bytes.data(), bytes.size()};
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> file(WebPDemux(&data), WebPDemuxDelete);
  WebPIterator frame{};
  if (!file || WebPDemuxGetFrame(file.get(), 1, &frame) == 0)
    fail<InputError>("the WebP is damaged or truncated");
  const std::unique_ptr<WebPIterator, decltype(&WebPDemuxReleaseIterator)> owner(&frame,
                                                                                 WebPDemuxReleaseIterator);
  const bool has_alpha = frame.has_alpha != 0;
  const Image image = host.allocate(frame.width, frame.height, has_alpha ? 4 : 3, ElementType::u8);
  const auto decode_into = has_alpha ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
  if (decode_into(frame.fragment.bytes, frame.fragment.size, image.row(0), image.pitch() * image.height(),
                  static_cast<int>(image.pitch())) == nullptr)
    fail<InputError>("the WebP's pixels are damaged or truncated");
  return {image, frame.num_frames, chunk_of(file.get(), "ICCP"), chunk_of(file.get(), "EXIF"),
          chunk_of(file.get(), "XMP ")};
}

std::string library() {
  const int version = WebPGetDecoderVersion();
  return fmt::format("libwebp {}.{}.{}", version >> 16, version >> 8 & 255, version & 255);
}

}  // namespace
}  // namespace pixmoor

extern "C" PIXMOOR_API const pixmoor::WebpModule pixmoor_module{pixmoor::library, pixmoor::decode};
