// NPP's times for the 4K cases of `pixmoor bench`, by the same clock. operator_peers.py builds and runs it.
#include <npp.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

namespace {

constexpr NppiSize uhd{3840, 2160};
constexpr NppiRect whole{0, 0, uhd.width, uhd.height};

template <class T>
T* upload(const std::vector<T>& values) {
  T* array = nullptr;
  cudaMalloc(&array, values.size() * sizeof(T));
  cudaMemcpy(array, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return array;
}

NppStreamContext make_context() {
  cudaDeviceProp card{};
  cudaGetDeviceProperties(&card, 0);
  NppStreamContext context{};
  cudaStreamCreateWithFlags(&context.hStream, cudaStreamNonBlocking);
  context.nStreamFlags = cudaStreamNonBlocking;
  context.nMultiProcessorCount = card.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = card.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = card.maxThreadsPerBlock;
  context.nSharedMemPerBlock = card.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = card.major;
  context.nCudaDevAttrComputeCapabilityMinor = card.minor;
  return context;
}

void time_case(const char* name, cudaStream_t stream, const std::function<NppStatus()>& work) {
  std::vector<double> times(2000);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    if (work() < 0 || cudaStreamSynchronize(stream) != cudaSuccess) std::exit(1);
    time = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin(), times.end());
  std::printf("%s %f\n", name, times[times.size() / 2]);
}

}  // namespace

int main() {
  const NppStreamContext context = make_context();
  constexpr int pitch = 3 * uhd.width;
  std::vector<Npp8u> pixels(pitch * uhd.height);
  std::generate(pixels.begin(), pixels.end(), std::rand);
  std::vector<float> xs;
  std::vector<float> ys;
  for (int i = 0; i < uhd.width * uhd.height; ++i) {
    const float x = i % uhd.width - 1920;
    const float y = i / uhd.width - 1080;
    const float radial = 1 - 0.2F * (x * x + y * y) / (3000.0F * 3000);
    xs.push_back(1920 + x * radial);
    ys.push_back(1080 + y * radial);
  }
  const Npp8u* source = upload(pixels);
  Npp8u* target = upload(pixels);
  time_case("remap_4k", context.hStream, [&, x = upload(xs), y = upload(ys)] {
    return nppiRemap_8u_C3R_Ctx(source, uhd, pitch, whole, x, 4 * uhd.width, y, 4 * uhd.width, target, pitch,
                                uhd, NPPI_INTER_LINEAR, context);
  });
  time_case("resize_4k", context.hStream, [&] {
    return nppiResize_8u_C3R_Ctx(source, pitch, uhd, whole, target, 3 * 2560, {2560, 1440},
                                 {0, 0, 2560, 1440}, NPPI_INTER_LINEAR, context);
  });
  for (const NppiMaskSize mask : {NPP_MASK_SIZE_5_X_5, NPP_MASK_SIZE_13_X_13}) {
    time_case(mask == NPP_MASK_SIZE_5_X_5 ? "gaussian5_4k" : "gaussian13_4k", context.hStream, [&] {
      return nppiFilterGaussBorder_8u_C3R_Ctx(source, pitch, uhd, {0, 0}, target, pitch, uhd, mask,
                                              NPP_BORDER_REPLICATE, context);
    });
  }
}
