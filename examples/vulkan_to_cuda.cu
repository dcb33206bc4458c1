// vulkan_to_cuda IMAGE: Vulkan writes an array, and your CUDA kernel reads the same memory.
#include <cuda_runtime.h>
#include <pixmoor/pixmoor.h>

#include <iostream>

__device__ unsigned long long total;

__global__ void add_up(const unsigned char* pixels, size_t pitch, size_t row_bytes) {
  unsigned long long sum = 0;
  for (size_t x = threadIdx.x; x < row_bytes; x += blockDim.x) sum += pixels[blockIdx.x * pitch + x];
  atomicAdd(&total, sum);
}

int main(int argc, char** argv) try {
  using namespace pixmoor;
  if (argc != 2) return 2;
  const Image photo = read_photo(argv[1]).image;
  Stream on_vulkan(Device::open("vulkan"));
  const SharedArray shared = allocate_shared(on_vulkan.device(), Device::open("cuda"), photo.shape());

  upload(on_vulkan, photo, shared.vulkan);
  shared.cuda.hand_to(nullptr, Usage::read);  // CUDA's default stream now waits for Vulkan
  add_up<<<photo.height(), 256>>>(static_cast<const unsigned char*>(shared.cuda.device_pointer()),
                                  shared.cuda.pitch(), photo.shape().row_bytes());

  unsigned long long sum = 0;
  if (cudaMemcpyFromSymbol(&sum, total, sizeof sum) != cudaSuccess) return 1;
  std::cout << static_cast<double>(sum) / photo.shape().row_bytes() / photo.height()
            << " is the mean value\n";
} catch (const pixmoor::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
