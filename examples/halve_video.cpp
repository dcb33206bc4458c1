// halve_video IN OUT: writes a video at half its size, with its audio and its HDR. Frames stay on the device.
#include <pixmoor/pixmoor.h>

#include <iostream>

int main(int argc, char** argv) try {
  using namespace pixmoor;
  if (argc != 3) return 2;
  Stream stream(Device::open());
  VideoReader reader(stream.device(), argv[1]);
  const VideoFormat& format = reader.format();
  VideoWriter writer(
      stream.device(), argv[2], reader.frame_rate(),
      {.quarter_turns = reader.quarter_turns(), .rgb_encoding = format.encoding, .audio_from = reader});
  const Size half{format.width / 4 * 2, format.height / 4 * 2};  // encoders need even sides
  int count = 0;
  for (; const std::optional<Frame> frame = reader.read(); ++count)
    writer.write(resize(stream, to_rgb(stream, *frame), half, Interpolation::area), frame->time);
  writer.finish();
  std::cout << count << " frames, from " << reader.decoder() << " to " << writer.encoder() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
