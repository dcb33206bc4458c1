#include <algorithm>

#include <unordered_map>

#include "backends/drivers.h"
#include "backends/opencl/opencl_gpu.h"

namespace pixmoor::backend::opencl {
namespace {

class OpenClMemory final : public Memory {
 public:
  OpenClMemory(const std::shared_ptr<Gpu>& gpu, std::size_t bytes, bool pinned) {
    const std::string action = fmt::format("allocate {} MiB", bytes >> 20);
    const cl_mem_flags flags = CL_MEM_READ_WRITE | (pinned ? CL_MEM_ALLOC_HOST_PTR : 0);
    buffer = create(cleanup_, api().clReleaseMemObject, action, api().clCreateBuffer, gpu->context, flags,
                    bytes, nullptr);
    if (!pinned) return;
    // A mapped buffer is OpenCL's way to get pinned memory; only its host address is ever used.
    cl_int status = CL_SUCCESS;
    host = static_cast<std::byte*>(api().clEnqueueMapBuffer(gpu->mapping_queue, buffer, CL_TRUE,
                                                            CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr,
                                                            nullptr, &status));
    check(status, action);
    cleanup_.add([this, gpu] {
      api().clEnqueueUnmapMemObject(gpu->mapping_queue, buffer, host, 0, nullptr, nullptr);
      api().clFinish(gpu->mapping_queue);
    });
  }

  cl_mem buffer = nullptr;

 private:
  Cleanup cleanup_;
};

cl_mem buffer_of(const Memory* memory) {
  return memory != nullptr ? static_cast<const OpenClMemory*>(memory)->buffer : nullptr;
}

using Extent = std::array<std::size_t, 3>;
constexpr Extent origin{};

class OpenClTexture final : public Texture {
 public:
  OpenClTexture(const Gpu& gpu, const TextureShape& shape)
      : extent{static_cast<std::size_t>(shape.slice.width), static_cast<std::size_t>(shape.slice.height),
               static_cast<std::size_t>(std::max(1, shape.depth))},
        row_bytes(shape.slice.row_bytes()) {
    cl_image_format format{};
    format.image_channel_order = shape.slice.channels == 1 ? CL_R : CL_RGBA;
    format.image_channel_data_type = by_element_type(shape, CL_UNORM_INT8, CL_UNORM_INT16, CL_FLOAT);
    cl_image_desc layout{};
    layout.image_type = shape.depth > 0 ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D;
    layout.image_width = extent[0];
    layout.image_height = extent[1];
    layout.image_depth = extent[2];
    image = create(cleanup_, api().clReleaseMemObject, "create a sampled image", api().clCreateImage,
                   gpu.context, cl_mem_flags{CL_MEM_READ_ONLY}, &format, &layout, nullptr);
  }

  Extent extent;
  std::size_t row_bytes;
  cl_mem image = nullptr;

 private:
  Cleanup cleanup_;
};

class OpenClMarker final : public Marker {
 public:
  explicit OpenClMarker(cl_command_queue queue) {
    check(api().clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event), "record an event");
    cleanup_.add([this] { api().clReleaseEvent(event); });
    check(api().clFlush(queue), "submit its work");
  }

  bool reached() override {
    cl_int status = CL_COMPLETE;
    check(api().clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr),
          "query an event");
    if (status < 0) check(status, "finish its work");
    return status == CL_COMPLETE;
  }

  void wait() override { check(api().clWaitForEvents(1, &event), "finish its work"); }

  cl_event event = nullptr;

 private:
  Cleanup cleanup_;
};

class OpenClQueue final : public Queue {
 public:
  explicit OpenClQueue(std::shared_ptr<Gpu> gpu) : gpu_(std::move(gpu)) {
    queue_ = gpu_->create_queue(cleanup_);
  }

  void launch(const Launch& launch) override {
    cl_kernel kernel = kernel_for(launch.code);
    cl_uint index = 0;
    const auto pass = [&](const void* value, std::size_t size) {
      check(api().clSetKernelArg(kernel, index++, size, value), "pass a kernel's argument");
    };
    for (const Use& use : launch.buffers) {
      cl_mem buffer = buffer_of(use.range.memory);
      const cl_ulong offset = use.range.offset;
      pass(static_cast<const void*>(&buffer), sizeof(cl_mem));
      pass(&offset, sizeof offset);
    }
    for (const Texture* texture : launch.textures) {
      pass(static_cast<const void*>(&static_cast<const OpenClTexture*>(texture)->image), sizeof(cl_mem));
    }
    if (!launch.values.empty()) pass(launch.values.data(), launch.values.size());

    const Extent group{static_cast<std::size_t>(launch.code.group_width),
                       static_cast<std::size_t>(launch.code.group_height), 1};
    const Extent total{group[0] * launch.grid.x, group[1] * launch.grid.y, group[2] * launch.grid.z};
    const cl_int status = api().clEnqueueNDRangeKernel(queue_, kernel, 3, nullptr, total.data(), group.data(),
                                                       0, nullptr, nullptr);
    if (status != CL_SUCCESS) check(status, fmt::format("launch kernel {}", launch.code.name));
  }

  void copy(const Rows& source, const Rows& target, std::size_t row_bytes, std::size_t rows) override {
    check(is_contiguous(source, target, row_bytes, rows)
              ? copy_bytes(source, target, row_bytes * rows)
              : copy_rectangle(source, target, {row_bytes, rows, 1}),
          "copy memory");
  }

  void clear(const Range& range) override {
    const cl_uint zero = 0;
    check(api().clEnqueueFillBuffer(queue_, buffer_of(range.memory), &zero, sizeof zero, range.offset,
                                    range.bytes, 0, nullptr, nullptr),
          "clear memory");
  }

  void fill_texture(const Rows& source, const Texture& target) override {
    const auto& texture = static_cast<const OpenClTexture&>(target);
    const auto fill = [&](std::size_t offset, const Extent& corner, const Extent& size) {
      check(api().clEnqueueCopyBufferToImage(queue_, buffer_of(source.memory), texture.image, offset,
                                             corner.data(), size.data(), 0, nullptr, nullptr),
            "fill a sampled image");
    };
    const auto [width, height, depth] = texture.extent;
    if (source.pitch == texture.row_bytes) {
      fill(source.offset, origin, texture.extent);
      return;
    }
    // This command takes no pitch.
    for (std::size_t row = 0; row < height * depth; ++row) {
      fill(source.offset + row * source.pitch, {0, row % height, row / height}, {width, 1, 1});
    }
  }

  std::shared_ptr<Marker> mark() override { return std::make_shared<OpenClMarker>(queue_); }

  void wait_for(const std::shared_ptr<Marker>& marker) override {
    check(api().clEnqueueBarrierWithWaitList(queue_, 1, &static_cast<OpenClMarker&>(*marker).event, nullptr),
          "order two queues");
  }

 private:
  // Each queue has its own kernel objects, since setting their arguments is not thread-safe.
  cl_kernel kernel_for(const KernelCode& code) {
    cl_kernel& kernel = kernels_[&code];
    if (kernel == nullptr) {
      kernel = create(cleanup_, api().clReleaseKernel, "create a kernel", api().clCreateKernel,
                      gpu_->program(code), code.name);
    }
    return kernel;
  }

  cl_int copy_bytes(const Rows& source, const Rows& target, std::size_t bytes) {
    if (source.memory->host != nullptr) {
      return api().clEnqueueWriteBuffer(queue_, buffer_of(target.memory), CL_FALSE, target.offset, bytes,
                                        source.memory->host + source.offset, 0, nullptr, nullptr);
    }
    return api().clEnqueueReadBuffer(queue_, buffer_of(source.memory), CL_FALSE, source.offset, bytes,
                                     target.memory->host + target.offset, 0, nullptr, nullptr);
  }

  cl_int copy_rectangle(const Rows& source, const Rows& target, const Extent& size) {
    const Extent from{source.offset, 0, 0};
    const Extent to{target.offset, 0, 0};
    if (source.memory->host != nullptr) {
      return api().clEnqueueWriteBufferRect(queue_, buffer_of(target.memory), CL_FALSE, to.data(),
                                            origin.data(), size.data(), target.pitch, 0, source.pitch, 0,
                                            source.memory->host + source.offset, 0, nullptr, nullptr);
    }
    return api().clEnqueueReadBufferRect(queue_, buffer_of(source.memory), CL_FALSE, from.data(),
                                         origin.data(), size.data(), source.pitch, 0, target.pitch, 0,
                                         target.memory->host + target.offset, 0, nullptr, nullptr);
  }

  std::shared_ptr<Gpu> gpu_;
  Cleanup cleanup_;
  cl_command_queue queue_ = nullptr;
  std::unordered_map<const KernelCode*, cl_kernel> kernels_;
};

class OpenClContext final : public Context {
 public:
  explicit OpenClContext(cl_device_id device) : gpu_(std::make_shared<Gpu>(device)) {}

  std::unique_ptr<Memory> allocate(std::size_t bytes) override {
    return std::make_unique<OpenClMemory>(gpu_, bytes, false);
  }
  std::unique_ptr<Memory> allocate_pinned(std::size_t bytes) override {
    return std::make_unique<OpenClMemory>(gpu_, bytes, true);
  }
  std::unique_ptr<Texture> create_texture(const TextureShape& shape) override {
    return std::make_unique<OpenClTexture>(*gpu_, shape);
  }
  std::unique_ptr<Queue> create_queue() override { return std::make_unique<OpenClQueue>(gpu_); }

 private:
  std::shared_ptr<Gpu> gpu_;
};

}  // namespace

std::unique_ptr<Context> open(int index) { return std::make_unique<OpenClContext>(all_devices().at(index)); }

}  // namespace pixmoor::backend::opencl
