// Foreign code on CUDA, and the tests of what only CUDA has.
#include <atomic>

#include "backends/cuda/cuda_gpu.h"
#include "testing/foreign.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

using backend::cuda::api;
using backend::cuda::ScopedContext;

struct MoreFunctions {
  MoreFunctions() {
    const SharedLibrary library("cuda", 1, "");
    library.load(create_context, "cuCtxCreate_v2");
    PIXMOOR_LOAD_FUNCTION(cuCtxDestroy)
    PIXMOOR_LOAD_FUNCTION(cuStreamWaitValue32)
    PIXMOOR_LOAD_FUNCTION(cuStreamQuery)
    PIXMOOR_LOAD_FUNCTION(cuStreamSynchronize)
  }
  CUresult (*create_context)(CUcontext*, unsigned, CUdevice) = nullptr;
  PIXMOOR_DECLARE_FUNCTION(cuCtxDestroy)
  PIXMOOR_DECLARE_FUNCTION(cuStreamWaitValue32)
  PIXMOOR_DECLARE_FUNCTION(cuStreamQuery)
  PIXMOOR_DECLARE_FUNCTION(cuStreamSynchronize)
};

void ok(CUresult result) { backend::cuda::check(result, "do a test's part"); }

CUdeviceptr address_of(const NativeBuffer& buffer) {
  return reinterpret_cast<CUdeviceptr>(std::get<CudaPointer>(buffer).address);
}

class CudaStream final : public ForeignQueue {
 public:
  /// `flag` is pinned, and outlives the stream's work.
  CudaStream(CUcontext context, std::uint32_t* flag, bool is_legacy) : context_(context), flag_(flag) {
    const ScopedContext current(context_);
    if (!is_legacy) ok(api().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING));
  }
  ~CudaStream() override {
    if (stream_ != nullptr) api().cuStreamDestroy(stream_);
  }

  StreamOrQueue so_far() override { return stream_; }
  void fill(const NativeBuffer& target, std::size_t bytes, std::uint8_t value) override {
    const ScopedContext current(context_);
    ok(api().cuMemsetD32Async(address_of(target), value * 0x01010101U, bytes / 4, stream_));
  }
  void copy(const NativeBuffer& source, const NativeBuffer& target, std::size_t bytes) override {
    const ScopedContext current(context_);
    ok(api().cuMemcpyAsync(address_of(target), address_of(source), bytes, stream_));
  }
  std::function<void()> block() override {
    const ScopedContext current(context_);
    const std::uint32_t next = *flag_ + 1;
    ok(more_.cuStreamWaitValue32(stream_, reinterpret_cast<CUdeviceptr>(flag_), next,
                                 CU_STREAM_WAIT_VALUE_GEQ));
    return [flag = flag_, next] { std::atomic_ref<std::uint32_t>(*flag).store(next); };
  }
  bool is_idle() override {
    const ScopedContext current(context_);
    return more_.cuStreamQuery(stream_) == CUDA_SUCCESS;
  }
  void synchronize() override {
    const ScopedContext current(context_);
    ok(more_.cuStreamSynchronize(stream_));
  }

 private:
  MoreFunctions more_;
  CUcontext context_;
  std::uint32_t* flag_;
  CUstream stream_ = nullptr;
};

class CudaContext final : public ForeignContext {
 public:
  static constexpr int legacy_stream = 0;

  explicit CudaContext(const Device& card) {
    const MoreFunctions more;
    ok(more.create_context(&context_, 0, std::stoi(card.info().id.substr(std::strlen("cuda:")))));
    cleanup_.add([this, more] { more.cuCtxDestroy(context_); });
    ok(api().cuMemHostAlloc(reinterpret_cast<void**>(&flags_), 3 * sizeof *flags_, 0));
    std::fill_n(flags_, 3, 0);
    CUcontext popped = nullptr;
    ok(api().cuCtxPopCurrent(&popped));
  }

  NativeContext native() override { return context_; }
  std::unique_ptr<ForeignQueue> create_queue(int number) override {
    return std::make_unique<CudaStream>(context_, flags_ + number, number == legacy_stream);
  }
  NativeBuffer allocate(std::size_t bytes) override {
    const ScopedContext current(context_);
    CUdeviceptr address = 0;
    ok(api().cuMemAlloc(&address, bytes));
    return CudaPointer{std::bit_cast<void*>(address)};
  }

 private:
  CUcontext context_ = nullptr;
  std::uint32_t* flags_ = nullptr;
  backend::Cleanup cleanup_;
};

const bool registered = foreign_context_makers()
                            .emplace(Api::cuda,
                                     [](const Device& card) -> std::unique_ptr<ForeignContext> {
                                       return std::make_unique<CudaContext>(card);
                                     })
                            .second;

class CudaInterop : public ForeignTest {
 protected:
  static constexpr Shape shape{64, 16};
  static constexpr std::size_t bytes = 1024;
};
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(CudaInterop);
INSTANTIATE_TEST_SUITE_P(On, CudaInterop, ::testing::ValuesIn(device_ids_of("cuda")), test_name);

TEST_P(CudaInterop, NullMeansTheLegacyDefaultStream) {
  const auto legacy = context.create_queue(CudaContext::legacy_stream);
  const DeviceArray source = upload(stream, flat_image(shape, 5));
  const DeviceArray array = upload(stream, flat_image(shape, 0));
  const NativeBuffer seen = context.allocate(bytes);
  stream.synchronize();
  Gate gate(*another);
  stream.wait(another->so_far());
  copy(stream, source, array);
  array.hand_to(nullptr, Usage::read);
  legacy->copy(native_buffer(array), seen, bytes);
  EXPECT_TRUE(gate.stays_shut());
  gate.open();
  legacy->synchronize();
  EXPECT_EQ(max_difference(to_host(stream, view(device, seen, shape)), flat_image(shape, 5)), 0);
}

TEST_P(CudaInterop, AStreamMayBeDestroyedWithItsWorkPending) {
  const DeviceArray array = upload(stream, flat_image(shape, 0));
  const DeviceArray seen(stream, shape);
  stream.synchronize();
  Gate gate(*theirs);
  array.hand_to(theirs->for_next());
  theirs->fill(native_buffer(array), bytes, 9);
  theirs = context.create_queue(1);
  copy(stream, array, seen);
  EXPECT_TRUE(gate.stays_shut());
  gate.open();
  EXPECT_EQ(max_difference(to_host(stream, seen), flat_image(shape, 9)), 0);
}

TEST_P(CudaInterop, RefusesWhatItCannotUse) {
  EXPECT_THAT([&] { const Stream refused(device, CU_STREAM_PER_THREAD); }, throws<InputError>("per-thread"));
  std::array<std::byte, bytes> on_host{};
  EXPECT_THAT([&] { view(device, CudaPointer{on_host.data()}, shape); },
              throws<InputError>("not to memory that CUDA knows"));
}

TEST_P(CudaInterop, VulkanAndCudaTakeTurnsOnOneAllocation) {
  const std::vector<std::string> vulkan_ids = device_ids_of("vulkan");
  if (vulkan_ids.empty() || shared_device(vulkan_ids[0]).info().name != device.info().name) {
    GTEST_SKIP() << "Vulkan does not find this card";
  }
  const Device vulkan = shared_device(vulkan_ids[0]);
  Stream on_vulkan(vulkan);
  const Shape large{2048, 1024};
  const Image pattern = random_image(large, 1);
  const SharedArray shared = allocate_shared(vulkan, device, large, 2304);
  const DeviceArray from_cuda = upload(stream, pattern);
  const DeviceArray on_the_way(on_vulkan, large);
  const DeviceArray back(stream, large);
  const DeviceArray blank = upload(stream, flat_image(large, 0));
  const auto round_trip = [&](const DeviceArray& source) {
    copy(stream, source, shared.cuda);
    copy(on_vulkan, shared.vulkan, on_the_way);
    copy(stream, blank, shared.cuda);
    copy(on_vulkan, on_the_way, shared.vulkan);
    copy(stream, shared.cuda, back);
  };
  round_trip(blank);
  stream.synchronize();

  Gate gate(*another);
  stream.wait(another->so_far());
  {
    const ExpectNoWaitOrCopy on_one(device);
    const ExpectNoWaitOrCopy on_the_other(vulkan);
    for (int round = 0; round < 3; ++round) round_trip(round < 2 ? blank : from_cuda);
  }
  const Event vulkan_done = on_vulkan.record();
  EXPECT_TRUE(gate.stays_shut());
  EXPECT_FALSE(vulkan_done.reached());
  gate.open();
  EXPECT_EQ(max_difference(to_host(stream, back), pattern), 0);
}

}  // namespace
}  // namespace pixmoor::testing
