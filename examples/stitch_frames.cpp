// stitch_frames OUT IMAGE IMAGE...: treats each image as a camera, and stitches a second of its frames.
#include <pixmoor/pixmoor.h>

#include <iostream>

int main(int argc, char** argv) try {
  using namespace pixmoor;
  if (argc < 4) return 2;
  Stream stream(Device::open());
  std::vector<Frame> frames;
  std::vector<VideoInput> inputs;
  for (int i = 2; i < argc; ++i) {
    const Image image = read_photo(argv[i]).image;
    frames.push_back(allocate_frame(stream, {image.width(), image.height(), PixelFormat::nv12}));
    from_rgb(stream, upload(stream, image), frames.back());
    inputs.push_back({frames.back().format, 30});
  }

  // The stage is where a network would run.
  DeviceArray rgb;
  const VideoOptions options{
      .stage = [&](Stream& own, const Frame& panorama) { rgb = to_rgb(own, panorama); }};
  VideoStitcher stitcher(stream.device(), calibrate(stream, {&frames, 1}), inputs, options);
  for (int number = 0; number < 30; ++number) {
    for (int camera = 0; camera < std::ssize(frames); ++camera) {
      frames[camera].time = number / 30.0;
      stitcher.push(camera, frames[camera]);
    }
    stitcher.pull(stream);
  }
  write_image(argv[1], to_host(stream, rgb));
  std::cout << rgb.width() << " x " << rgb.height() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
