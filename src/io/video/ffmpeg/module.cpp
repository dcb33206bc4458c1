#include "io/video/ffmpeg/ffmpeg.h"

// FFmpeg's log is turned off, because its messages name no file and can contain a URL's password.
extern "C" PIXMOOR_API const pixmoor::VideoModule pixmoor_module = []() noexcept {
  av_log_set_level(AV_LOG_QUIET);
  avformat_network_init();
  return pixmoor::VideoModule{pixmoor::ffmpeg::open_source, pixmoor::ffmpeg::open_sink,
                              pixmoor::ffmpeg::read_sound, pixmoor::ffmpeg::can_encode_ten_bits};
}();
