// Decodes JPEG 2000 frames, of Part 1 and Part 15 (HTJ2K), through OpenJPEG.
#include <openjpeg.h>

#include <cstring>

#include "base/fail.h"
#include "io/dicom/dcmtk/codecs.h"

namespace pixmoor::dicom {
namespace {

template <class T, void (*Destroy)(T*)>
using Owned = std::unique_ptr<T, std::integral_constant<decltype(Destroy), Destroy>>;

struct CodedBytes {
  std::span<const std::uint8_t> bytes;
  std::size_t at = 0;
};

Owned<opj_stream_t, opj_stream_destroy> stream_over(CodedBytes& source) {
  Owned<opj_stream_t, opj_stream_destroy> stream(opj_stream_create(1 << 16, OPJ_TRUE));
  if (!stream) throw std::bad_alloc();
  opj_stream_set_user_data(stream.get(), &source, nullptr);
  opj_stream_set_user_data_length(stream.get(), source.bytes.size());
  opj_stream_set_read_function(stream.get(), [](void* target, OPJ_SIZE_T wanted, void* data) {
    auto& [bytes, at] = *static_cast<CodedBytes*>(data);
    if (at >= bytes.size()) return static_cast<OPJ_SIZE_T>(-1);
    const std::size_t count = std::min(wanted, bytes.size() - at);
    std::memcpy(target, &bytes[at], count);
    at += count;
    return count;
  });
  opj_stream_set_skip_function(stream.get(), [](OPJ_OFF_T count, void* data) {
    static_cast<CodedBytes*>(data)->at += count;
    return count;
  });
  opj_stream_set_seek_function(stream.get(), [](OPJ_OFF_T at, void* data) -> OPJ_BOOL {
    static_cast<CodedBytes*>(data)->at = at;
    return OPJ_TRUE;
  });
  return stream;
}

template <class T>
void interleave(const opj_image_t& image, const PixelForm& form, std::span<std::uint8_t> samples) {
  T* target = reinterpret_cast<T*>(samples.data());
  for (int c = 0; c < form.samples; ++c) {
    const opj_image_comp_t& plane = image.comps[c];
    if (plane.data == nullptr || plane.w == 0 || plane.h == 0)
      fail<InputError>("its JPEG 2000 data lacks a component");
    for (int y = 0; y < form.rows; ++y) {
      const OPJ_INT32* row = plane.data + std::size_t{std::min(y / plane.dy, plane.h - 1)} * plane.w;
      T* out = target + std::size_t{1} * y * form.columns * form.samples + c;
      for (int x = 0; x < form.columns; ++x)
        out[x * form.samples] = static_cast<T>(row[std::min(plane.dx == 1 ? x : x / plane.dx, plane.w - 1)]);
    }
  }
}

}  // namespace

Samples decode_jpeg2000(std::span<std::uint8_t> coded, const PixelForm& form,
                        std::span<std::uint8_t> samples) {
  // DICOM forbids the JP2 wrapper, but files have it.
  const bool is_wrapped = !coded.empty() && coded[0] == 0;
  const Owned<opj_codec_t, opj_destroy_codec> codec(
      opj_create_decompress(is_wrapped ? OPJ_CODEC_JP2 : OPJ_CODEC_J2K));
  std::string cause;
  opj_set_error_handler(
      codec.get(),
      [](const char* message, void* first) {
        auto& text = *static_cast<std::string*>(first);
        if (text.empty()) text.assign(message, std::strcspn(message, "\n"));
      },
      &cause);
  const auto require = [&](bool succeeded) {
    if (!succeeded) fail<InputError>("its JPEG 2000 data is truncated or damaged: {}", cause);
  };
  opj_dparameters_t parameters;
  opj_set_default_decoder_parameters(&parameters);
  parameters.flags |= OPJ_DPARAMETERS_IGNORE_PCLR_CMAP_CDEF_FLAG;
  require(opj_setup_decoder(codec.get(), &parameters) && opj_decoder_set_strict_mode(codec.get(), OPJ_TRUE));
  CodedBytes source{coded};
  const auto stream = stream_over(source);
  opj_image_t* opened = nullptr;
  const bool has_header = opj_read_header(stream.get(), codec.get(), &opened) != 0;
  const Owned<opj_image_t, opj_image_destroy> image(opened);
  require(has_header && image->numcomps > 0);
  const int bits = static_cast<int>(image->comps[0].prec);
  require_agreement(form, image->comps[0].w, image->comps[0].h, static_cast<int>(image->numcomps), bits);
  require(opj_decode(codec.get(), stream.get(), image.get()) &&
          opj_end_decompress(codec.get(), stream.get()));

  const int bytes = form.sample_bytes();
  (bytes == 1   ? interleave<std::uint8_t>
   : bytes == 2 ? interleave<std::uint16_t>
                : interleave<std::uint32_t>)(*image, form, samples);
  // The codec has already converted YBR_ICT and YBR_RCT to RGB. If the stream's signedness differs from the
  // attributes', its low BitsStored bits are taken as the stored value.
  Samples decoded = stated_samples(form);
  decoded.bits = (image->comps[0].sgnd != 0) == form.is_signed ? bits : std::min(bits, form.bits_stored);
  return decoded;
}

}  // namespace pixmoor::dicom
