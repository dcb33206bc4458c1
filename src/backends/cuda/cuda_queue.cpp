// backend::Queue on a CUDA stream.
#include <algorithm>
#include <unordered_map>

#include "backends/cuda/cuda_commands.h"

namespace pixmoor::backend::cuda {
namespace {

struct CudaTiming final : Timing {
  Span read() override { return {microseconds(*epoch, *start), microseconds(*start, *end)}; }

  static double microseconds(const CudaMarker& from, const CudaMarker& to) {
    const ScopedContext current = from.gpu->enter();
    float milliseconds = 0;
    check(api().elapsed_time(&milliseconds, from.event, to.event), "read a timestamp");
    return 1000.0 * milliseconds;
  }

  std::shared_ptr<CudaMarker> epoch;
  std::shared_ptr<CudaMarker> start;
  std::shared_ptr<CudaMarker> end;
};

/// Programmatic dependent launch: a kernel's workgroups take their places while the kernel in front still
/// runs, and wait there for its end (see prelude.cuh). That hides most of the pause between the two.
class EarlyLauncher {
 public:
  /// Returns null for a driver before CUDA 11.8, which has no such launch.
  static std::unique_ptr<EarlyLauncher> load() {
    const SharedLibrary library("cuda", 1, "install NVIDIA's driver");
    auto launcher = std::make_unique<EarlyLauncher>();
    library.load(launcher->attribute_, "cuFuncGetAttribute");
    library.load_if_present(launcher->launch_, "cuLaunchKernelEx");
    return launcher->launch_ != nullptr ? std::move(launcher) : nullptr;
  }

  /// A large grid does not wait, which would slow each of its workgroups. Nor does code for an older card,
  /// even when the driver compiles it for a newer one.
  bool suits(CUfunction function, Grid grid) {
    constexpr std::int64_t most_groups = 8192;  // as in prelude.cuh
    if (std::int64_t{grid.x} * grid.y * grid.z > most_groups) return false;
    const auto [version, is_new] = versions_.try_emplace(function);
    if (is_new) check(attribute_(&version->second, CU_FUNC_ATTRIBUTE_PTX_VERSION, function), "load a kernel");
    return version->second >= 90;
  }

  CUresult start(CUfunction function, const Launch& launch, CUstream stream, void** extra) const {
    CUlaunchAttribute early{};
    early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    early.value.programmaticStreamSerializationAllowed = 1;
    CUlaunchConfig config{};
    config.gridDimX = launch.grid.x;
    config.gridDimY = launch.grid.y;
    config.gridDimZ = launch.grid.z;
    config.blockDimX = launch.code.group_width;
    config.blockDimY = launch.code.group_height;
    config.blockDimZ = 1;
    config.hStream = stream;
    config.attrs = &early;
    config.numAttrs = 1;
    return launch_(&config, function, nullptr, extra);
  }

 private:
  decltype(&cuFuncGetAttribute) attribute_ = nullptr;
  decltype(&cuLaunchKernelEx) launch_ = nullptr;
  std::unordered_map<CUfunction, int> versions_;
};

/// Whether a kernel does this copy sooner than a copy engine, to and from which a stream is slow to switch.
bool suits_kernel(const Rows& source, const Rows& target, std::size_t bytes) {
  // Across the bus the engines are faster, and leave the cores free.
  constexpr std::size_t small_transfer_bytes = std::size_t{64} << 10;
  const bool is_on_card = source.memory->host == nullptr && target.memory->host == nullptr;
  return bytes > 0 && bytes <= (is_on_card ? small_copy_bytes : small_transfer_bytes);
}

class CudaQueue final : public Queue, OnGpu {
 public:
  CudaQueue(const std::shared_ptr<Gpu>& owner, CUstream foreign) : OnGpu(owner), stream_(foreign) {}
  explicit CudaQueue(const std::shared_ptr<Gpu>& owner) : OnGpu(owner), early_(EarlyLauncher::load()) {
    const ScopedContext current = gpu->enter();
    check(api().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "create a stream");
    gpu->destroy_later(cleanup, api().cuStreamDestroy, stream_);
  }

  void launch(const Launch& launch) override {
    const ScopedContext current = gpu->enter();
    LaunchArguments arguments(launch);
    const KernelCode& code = launch.code;
    CUfunction function = gpu->function(code);
    const CUresult result =
        early_ && early_->suits(function, launch.grid)
            ? early_->start(function, launch, stream_, arguments.extra.data())
            : api().cuLaunchKernel(function, launch.grid.x, launch.grid.y, launch.grid.z, code.group_width,
                                   code.group_height, 1, 0, stream_, nullptr, arguments.extra.data());
    if (result != CUDA_SUCCESS) check(result, fmt::format("launch kernel {}", code.name));
  }

  void copy(const Rows& source, const Rows& target, std::size_t row_bytes, std::size_t rows) override {
    if (is_contiguous(source, target, row_bytes, rows) && suits_kernel(source, target, row_bytes * rows)) {
      copy_by_kernel(*this, source, target, row_bytes * rows, 1);
      return;
    }
    if (copy_by_kernel_if_needed(*this, source, target, row_bytes, rows)) return;
    const ScopedContext current = gpu->enter();
    const auto rectangle = describe_copy<CUDA_MEMCPY2D>(source, target, row_bytes, rows);
    check(is_contiguous(source, target, row_bytes, rows)
              ? api().cuMemcpyAsync(rectangle.dstDevice, rectangle.srcDevice, row_bytes * rows, stream_)
              : api().cuMemcpy2DAsync(&rectangle, stream_),
          "copy memory");
  }

  void clear(const Range& range) override {
    if (range.bytes > 0 && range.bytes <= small_copy_bytes) {
      clear_by_kernel(*this, range);
      return;
    }
    const ScopedContext current = gpu->enter();
    check(api().cuMemsetD32Async(range.memory->address + range.offset, 0, range.bytes / 4, stream_),
          "clear memory");
  }

  void fill_texture(const Rows& source, const Texture& target) override {
    const ScopedContext current = gpu->enter();
    const auto& texture = static_cast<const CudaTexture&>(target);
    CUDA_MEMCPY3D box{};
    box.srcMemoryType = CU_MEMORYTYPE_UNIFIED;
    box.srcDevice = source.memory->address + source.offset;
    box.srcPitch = source.pitch;
    box.WidthInBytes = texture.shape.slice.row_bytes();
    box.srcHeight = box.Height = texture.shape.slice.height;
    box.Depth = std::max(1, texture.shape.depth);
    box.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    box.dstArray = texture.array;
    check(api().cuMemcpy3DAsync(&box, stream_), "fill a sampled image");
  }

  void replay(const Recording& recording) override {
    const ScopedContext current = gpu->enter();
    check(api().cuGraphLaunch(executable_of(recording), stream_), "replay a graph");
  }

  std::unique_ptr<Resource> call_host(std::function<void()> work) override {
    struct Call : Resource {
      std::function<void()> work;
    };
    auto call = std::make_unique<Call>();
    call->work = std::move(work);
    const ScopedContext current = gpu->enter();
    check(api().cuLaunchHostFunc(
              stream_, [](void* given) { static_cast<Call*>(given)->work(); }, call.get()),
          "enqueue work for the host");
    return call;
  }

  void prepare(const KernelCode& code) override {
    const ScopedContext current = gpu->enter();
    gpu->function(code);
  }

  std::unique_ptr<Timing> time(const std::function<void()>& command) override {
    auto timing = std::make_unique<CudaTiming>();
    timing->start = CudaMarker::record(gpu, stream_, CU_EVENT_DEFAULT);
    command();
    timing->end = CudaMarker::record(gpu, stream_, CU_EVENT_DEFAULT);
    if (!epoch_) epoch_ = timing->start;
    timing->epoch = epoch_;
    return timing;
  }

  std::shared_ptr<Marker> mark() override { return CudaMarker::record(gpu, stream_); }
  void wait_for(const std::shared_ptr<Marker>& marker) override {
    static_cast<CudaMarker&>(*marker).enqueue_wait(stream_);
  }
  NativeStream native() override { return stream_; }

 private:
  CUstream stream_ = nullptr;
  std::unique_ptr<EarlyLauncher> early_;  // null on the caller's stream, which may be under capture
  std::shared_ptr<CudaMarker> epoch_;
};

}  // namespace

std::unique_ptr<Queue> make_queue(const std::shared_ptr<Gpu>& gpu) {
  return std::make_unique<CudaQueue>(gpu);
}

std::unique_ptr<Queue> make_queue(const std::shared_ptr<Gpu>& gpu, CUstream stream) {
  return std::make_unique<CudaQueue>(gpu, stream);
}

}  // namespace pixmoor::backend::cuda
