// jpeg_decoders FILE COUNT: milliseconds to get COUNT copies of a JPEG onto a CUDA card, by each decoder.
#include <fmt/format.h>

#include <numeric>

#include "base/stopwatch.h"
#include "stitch/photo_store.h"

namespace pixmoor {
namespace {

void time_reading(Stream& stream, const std::vector<std::filesystem::path>& files, bool by_engine) {
  std::vector<int> all(files.size());
  std::iota(all.begin(), all.end(), 0);
  PhotoStore store(files, std::vector<std::filesystem::path>(files.size()));
  store.set_budget(std::uint64_t{1} << 30);
  Stopwatch stopwatch;
  if (by_engine && !store.use_jpeg_engine(stream.device()))
    throw std::runtime_error("nvJPEG cannot decode in hardware here");
  store.visit(stream, all, [](int, const DevicePhoto&) {});
  stream.synchronize();
  fmt::print("{:<14}{:>8.0f}\n", by_engine ? "nvJPEG" : "libjpeg-turbo", stopwatch.lap_ms());
}

}  // namespace
}  // namespace pixmoor

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  pixmoor::Stream stream(pixmoor::Device::open("cuda"));
  const std::vector<std::filesystem::path> files(std::stoul(argv[2]), argv[1]);
  for (const bool by_engine : {false, true}) pixmoor::time_reading(stream, files, by_engine);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
