// own_cuda_kernel IMAGE: your kernel, on your stream, between two steps of pixmoor's.
#include <cuda_runtime.h>
#include <pixmoor/pixmoor.h>

#include <iostream>

__global__ void invert(unsigned char* pixels, size_t pitch, size_t row_bytes) {
  for (size_t x = threadIdx.x; x < row_bytes; x += blockDim.x) pixels[blockIdx.x * pitch + x] ^= 255;
}

int main(int argc, char** argv) try {
  using namespace pixmoor;
  if (argc != 2) return 2;
  Stream stream(Device::open("cuda"));  // the primary context, which the CUDA runtime uses too
  cudaStream_t mine = nullptr;
  if (cudaStreamCreate(&mine) != cudaSuccess) return 1;

  const DeviceArray image = upload(stream, read_photo(argv[1]).image);
  image.hand_to(mine);
  invert<<<image.height(), 256, 0, mine>>>(static_cast<unsigned char*>(image.device_pointer()), image.pitch(),
                                           image.shape().row_bytes());
  const Features features = sift(stream, image);  // runs after the kernel; the host has not waited yet

  std::cout << features.size(stream) << " keypoints in the negative\n";
  return cudaStreamDestroy(mine) == cudaSuccess && cudaGetLastError() == cudaSuccess ? 0 : 1;
} catch (const pixmoor::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
