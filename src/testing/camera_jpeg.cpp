#include "testing/camera_jpeg.h"

#include <cstdlib>

#include "io/image/jpeg/libjpeg.h"

namespace pixmoor::testing {

Bytes camera_jpeg(const Image& image, const JpegForm& form) {
  jpeg::Encoder codec;
  unsigned char* memory = nullptr;
  unsigned long size = 0;
  std::vector<JSAMPROW> rows = jpeg::row_pointers(image);
  codec.trap.run([&] {
    jpeg::set_up(codec, image.channels(), form.quality);
    jpeg_mem_dest(&codec, &memory, &size);
    codec.image_width = image.width();
    codec.image_height = image.height();
    codec.comp_info[0].h_samp_factor = form.luma_across;
    codec.comp_info[0].v_samp_factor = form.luma_down;
    codec.restart_interval = form.restart_interval;
    codec.optimize_coding = form.has_own_codes ? TRUE : FALSE;
    if (form.is_progressive) jpeg_simple_progression(&codec);
    jpeg_start_compress(&codec, TRUE);
    jpeg_write_scanlines(&codec, rows.data(), image.height());
    jpeg_finish_compress(&codec);
  });
  Bytes bytes(memory, memory + size);
  std::free(memory);
  return bytes;
}

}  // namespace pixmoor::testing
