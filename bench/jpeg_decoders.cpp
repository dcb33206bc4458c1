// jpeg_decoders FILE COUNT: milliseconds to get COUNT copies of a JPEG onto the card, by each decoder.
#include <cuda_runtime.h>
#include <fmt/core.h>
#include <nvjpeg.h>

#include <functional>

#include "io/photo_files.h"
#include "pixmoor/interop.h"
#include "runtime/file.h"
#include "runtime/stopwatch.h"

namespace pixmoor {
namespace {

void time_twice(const char* name, Stream& stream, const std::function<bool()>& decode) {
  Stopwatch stopwatch;
  const auto lap = [&] {
    const bool succeeded = decode();
    stream.synchronize();
    return succeeded ? fmt::format("{:.1f}", stopwatch.lap_ms()) : "refused";
  };
  const std::string first = lap();
  fmt::print("{:<18} first {:>8}  again {:>8}\n", name, first, lap());
}

// The first time includes starting the decoder, as a stitch would.
void time_nvjpeg(const char* name, nvjpegBackend_t backend, Stream& stream, const Bytes& file,
                 const std::vector<DeviceArray>& targets) {
  std::vector<nvjpegImage_t> images;
  for (const DeviceArray& target : targets)
    images.push_back({{static_cast<unsigned char*>(target.device_pointer())}, {target.pitch()}});
  const std::vector<const unsigned char*> files(targets.size(), file.data());
  const std::vector<std::size_t> sizes(targets.size(), file.size());
  nvjpegHandle_t handle = nullptr;
  nvjpegJpegState_t state = nullptr;
  time_twice(name, stream, [&] {
    if (handle == nullptr &&
        (nvjpegCreateEx(backend, nullptr, nullptr, 0, &handle) != NVJPEG_STATUS_SUCCESS ||
         nvjpegJpegStateCreate(handle, &state) != NVJPEG_STATUS_SUCCESS)) {
      return false;
    }
    return nvjpegDecodeBatchedInitialize(handle, state, static_cast<int>(images.size()), 1,
                                         NVJPEG_OUTPUT_RGBI) == NVJPEG_STATUS_SUCCESS &&
           nvjpegDecodeBatched(handle, state, files.data(), sizes.data(), images.data(),
                               cuda_stream(stream)) == NVJPEG_STATUS_SUCCESS;
  });
  if (state != nullptr) nvjpegJpegStateDestroy(state);
  if (handle != nullptr) nvjpegDestroy(handle);
}

void compare(const std::filesystem::path& path, int count) {
  Stream stream(Device::open("cuda"));
  const Shape shape = read_photo(path).image.shape();
  std::vector<DeviceArray> targets;
  for (int i = 0; i < count; ++i) targets.emplace_back(stream, shape);
  fmt::print("{} x {}x{}\n", count, shape.width, shape.height);
  time_twice("libjpeg-turbo", stream, [&] {
    auto target = targets.begin();
    for (const Photo& photo : read_photos(std::vector(count, path))) upload(stream, photo.image, *target++);
    return true;
  });
  const Bytes file = read_file(path);
  time_nvjpeg("nvJPEG, hardware", NVJPEG_BACKEND_HARDWARE, stream, file, targets);
  time_nvjpeg("nvJPEG, kernels", NVJPEG_BACKEND_GPU_HYBRID, stream, file, targets);
}

}  // namespace
}  // namespace pixmoor

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  pixmoor::compare(argv[1], std::stoi(argv[2]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
