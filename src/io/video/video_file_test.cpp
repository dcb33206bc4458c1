#include "io/video/video_file.h"

#include "testing/data.h"
#include "testing/devices.h"

namespace pixmoor::testing {
namespace {

TEST(VideoFile, AMissingEncoderIsNotBlamedOnTheSize) {
  const ScratchFolder folder;
  const std::string path = (folder.path / "a.mkv").string();
  try {
    require_writable_video(path);
  } catch (const InputError& error) {
    GTEST_SKIP() << error.what();
  }
  EXPECT_THAT([&] { create_video(path, {.format = {64, 64, PixelFormat::i420}, .encoders = {"absent"}}); },
              throws<InputError>("this FFmpeg cannot write it, since it lacks an encoder for it; use .mp4"));
}

}  // namespace
}  // namespace pixmoor::testing
