// Foreign code on OpenCL, and the tests of what only OpenCL has.
#include "backends/opencl/opencl_gpu.h"
#include "testing/foreign.h"

namespace pixmoor::testing {
namespace {

using backend::opencl::api;
using backend::opencl::create;

constexpr std::string_view action = "do a test's part";

void ok(cl_int status) { backend::opencl::check(status, action); }

class OpenClQueue final : public ForeignQueue {
 public:
  OpenClQueue(const OpenClContext& owner, cl_command_queue_properties properties)
      : context_(owner.context),
        queue_(create(cleanup_, api().clReleaseCommandQueue, action, api().clCreateCommandQueue,
                      owner.context, owner.device, properties)) {}

  StreamOrQueue so_far() override { return queue_; }
  void fill(const NativeBuffer& target, std::size_t bytes, std::uint8_t value) override {
    const auto [buffer, offset] = std::get<OpenClBuffer>(target);
    ok(api().clEnqueueFillBuffer(queue_, buffer, &value, 1, offset, bytes, 0, nullptr, nullptr));
    ok(api().clFlush(queue_));
  }
  void copy(const NativeBuffer& source, const NativeBuffer& target, std::size_t bytes) override {
    const auto& from = std::get<OpenClBuffer>(source);
    const auto& to = std::get<OpenClBuffer>(target);
    ok(api().clEnqueueCopyBuffer(queue_, from.buffer, to.buffer, from.offset, to.offset, bytes, 0, nullptr,
                                 nullptr));
    ok(api().clFlush(queue_));
  }
  std::function<void()> block() override {
    cl_event gate = create(cleanup_, api().clReleaseEvent, action, api().clCreateUserEvent, context_);
    ok(api().clEnqueueBarrierWithWaitList(queue_, 1, &gate, nullptr));
    return [gate] { ok(api().clSetUserEventStatus(gate, CL_COMPLETE)); };
  }
  bool is_idle() override {
    cl_event end = nullptr;
    ok(api().clEnqueueMarkerWithWaitList(queue_, 0, nullptr, &end));
    cleanup_.add([end] { api().clReleaseEvent(end); });
    ok(api().clFlush(queue_));
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return backend::opencl::property<cl_int>(api().clGetEventInfo, end, CL_EVENT_COMMAND_EXECUTION_STATUS) ==
           CL_COMPLETE;
  }
  void synchronize() override { ok(api().clFinish(queue_)); }

 private:
  backend::Cleanup cleanup_;
  cl_context context_;
  cl_command_queue queue_;
};

class OwnContext final : public ForeignContext {
 public:
  explicit OwnContext(const Device& card) : own_{nullptr, opencl_context(card).device} {
    own_.context = create(cleanup_, api().clReleaseContext, action, api().clCreateContext, nullptr, 1U,
                          &own_.device, nullptr, nullptr);
  }

  NativeContext native() override { return own_; }
  std::unique_ptr<ForeignQueue> create_queue(int /*number*/) override {
    return std::make_unique<OpenClQueue>(own_, 0);
  }
  NativeBuffer allocate(std::size_t bytes) override {
    return OpenClBuffer{create(cleanup_, api().clReleaseMemObject, action, api().clCreateBuffer, own_.context,
                               cl_mem_flags{CL_MEM_READ_WRITE}, bytes, nullptr)};
  }

 private:
  backend::Cleanup cleanup_;
  OpenClContext own_;
};

const bool registered = foreign_context_makers()
                            .emplace(Api::opencl,
                                     [](const Device& card) -> std::unique_ptr<ForeignContext> {
                                       return std::make_unique<OwnContext>(card);
                                     })
                            .second;

PIXMOOR_SUITE_ON(OpenClInterop, device_ids_of("opencl"));

TEST_P(OpenClInterop, RefusesANullQueueAndCommandsOnAnOutOfOrderOne) {
  const DeviceArray array(stream, {4, 4});
  EXPECT_THAT([&] { array.hand_to(cl_command_queue{}); }, throws<InputError>("queue is null"));
  OpenClQueue unordered(opencl_context(device), CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  EXPECT_NO_THROW(array.hand_to(unordered.so_far()));
  EXPECT_THAT([&] { const Stream refused(device, unordered.so_far()); }, throws<InputError>("out-of-order"));
}

}  // namespace
}  // namespace pixmoor::testing
