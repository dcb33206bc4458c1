// own_opencl_kernel IMAGE: your kernel, on your queue, between two steps of pixmoor's.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pixmoor/pixmoor.h>

#include <iostream>

int main(int argc, char** argv) try {
  using namespace pixmoor;
  if (argc != 2) return 2;
  Stream stream(Device::open("opencl"));
  const auto [context, device] = opencl_context(stream.device());
  cl_command_queue mine = clCreateCommandQueue(context, device, 0, nullptr);
  const char* text = "__kernel void invert(__global uchar* bytes) { bytes[get_global_id(0)] ^= 255; }";
  cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
  clBuildProgram(program, 1, &device, "", nullptr, nullptr);
  cl_kernel invert = clCreateKernel(program, "invert", nullptr);

  const DeviceArray image = upload(stream, read_photo(argv[1]).image);
  image.hand_to(mine);
  const auto [buffer, offset] = opencl_buffer(image);
  const std::size_t bytes = image.pitch() * image.height();
  clSetKernelArg(invert, 0, sizeof(cl_mem), static_cast<const void*>(&buffer));
  if (clEnqueueNDRangeKernel(mine, invert, 1, &offset, &bytes, nullptr, 0, nullptr, nullptr) != CL_SUCCESS)
    return 1;
  const Features features = sift(stream, image);  // runs after the kernel; the host has not waited yet

  std::cout << features.size(stream) << " keypoints in the negative\n";
  clReleaseKernel(invert);
  clReleaseProgram(program);
  clReleaseCommandQueue(mine);
} catch (const pixmoor::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
