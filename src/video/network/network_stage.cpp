#include "pixmoor/network_stage.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "base/fail.h"
#include "base/file.h"
#include "colour/video_format.h"
#include "imgproc/arguments.h"
#include "pixmoor/warning.h"
#include "video/network/tensor_maker.h"

namespace pixmoor {
namespace {

std::vector<std::string> providers_to_try(const Device& device, const std::string& wanted) {
  if (wanted != "auto" && wanted != "tensorrt" && wanted != "cuda" && wanted != "cpu")
    fail<InputError>("`provider` is '{}'; expected auto, tensorrt, cuda or cpu", wanted);
  std::vector<std::string> installed = installed_providers();
  const bool is_on_cuda = device.info().api == Api::cuda;
  if (wanted == "auto" && is_on_cuda) return installed;
  if (wanted == "auto" || wanted == "cpu") return {"cpu"};
  if (!is_on_cuda) fail<DeviceError>("`provider` {} needs a CUDA device, not {}", wanted, device.info().id);
  if (std::ranges::count(installed, wanted) == 0)
    fail<DeviceError>("`provider` {} is not in the installed ONNX Runtime", wanted);
  return {wanted};
}

}  // namespace

class NetworkStage::State {
 public:
  State(const Device& device, const std::filesystem::path& model, NetworkOptions options)
      : model_(model), options_(std::move(options)), stream_(device) {
    require_within(options_.threads, 0, 1024, "`threads`");
    read_file(model, 1);  // for the usual message about a file that cannot be read
    naming_the_model([&] { load(); });
    worker_ = std::thread([this] { work(); });
  }

  ~State() {
    {
      const std::scoped_lock lock(mutex_);
      is_closing_ = true;
    }
    changed_.notify_all();
    session_->cancel();
    worker_.join();
  }

  void prepare(const VideoFormat& format) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !is_busy_; });
    allocate(format);
  }

  bool submit(Stream& stream, const Frame& frame) {
    require_frame(frame, "the frame");
    if (stream.device() != stream_.device())
      fail<InputError>("the frame is on {}, but the network is on another device", stream.device().info().id);
    std::unique_lock lock(mutex_);
    if (options_.every_frame) changed_.wait(lock, [&] { return !is_busy_; });
    if (is_busy_ || failure_) {
      ++offered_;
      ++skipped_;
      const std::string news = std::exchange(untold_failure_, {});
      lock.unlock();
      if (!news.empty()) warn({"network_failed", news + "; the frames go on without it"});
      return false;
    }
    // With a copy, the stitcher never waits to use the panorama's memory again.
    allocate(frame.format);
    copy_frame(stream, frame, *frame_);
    stream.record();
    frame_->time = frame.time;
    number_ = offered_++;
    is_busy_ = true;
    changed_.notify_all();
    return true;
  }

  std::vector<NetworkResult> take_results() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(results_, {});
  }

  void finish() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !is_busy_; });
    if (failure_) std::rethrow_exception(failure_);
  }

  const std::string& provider() const { return provider_; }
  Size input_size() const { return maker_->size(); }
  std::uint64_t completed() const { return completed_; }
  std::uint64_t skipped() const { return skipped_; }

 private:
  template <class Body>
  std::invoke_result_t<Body> naming_the_model(const Body& body) const try {
    return body();
  } catch (const InputError& error) {
    fail<InputError>("{}: {}", model_.string(), error.what());
  }

  // The first run shows whether the provider works, and keeps its slow start away from the frames.
  void load() {
    const int threads = options_.threads > 0 ? options_.threads : std::max(1, core_count() / 2);
    const std::vector<std::string> providers = providers_to_try(stream_.device(), options_.provider);
    std::vector<std::string> causes;
    for (const std::string& provider : providers) {
      try {
        session_ = open_session(stream_, model_, provider, threads);
        maker_.emplace(stream_, session_->input(), options_);
        session_->run(maker_->tensor(), maker_->shape());
        provider_ = provider;
        break;
      } catch (const InputError& error) {
        if (provider == providers.back()) throw;
        causes.push_back(fmt::format("{} did not run on {}: {}", model_.string(), provider, error.what()));
      }
    }
    for (const std::string& cause : causes) warn({"provider_failed", cause});
  }

  void allocate(const VideoFormat& format) {
    if (frame_ && frame_->format == format) return;
    frame_.reset();
    const Frame frame = allocate_frame(stream_, format);
    maker_->prepare(stream_, format);
    frame_ = frame;
  }

  NetworkResult infer() {
    maker_->make(stream_, *frame_);
    return {number_, frame_->time, maker_->letterbox(),
            naming_the_model([&] { return session_->run(maker_->tensor(), maker_->shape()); })};
  }

  void work() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return is_busy_ || is_closing_; });
      if (is_closing_) return;
      lock.unlock();
      try {
        NetworkResult result = infer();
        if (options_.on_result) options_.on_result(result);
        lock.lock();
        if (!options_.on_result) results_.push_back(std::move(result));
        ++completed_;
      } catch (const std::exception& error) {
        if (!lock) lock.lock();
        failure_ = std::current_exception();
        untold_failure_ = error.what();
      }
      is_busy_ = false;
      changed_.notify_all();
    }
  }

  const std::filesystem::path model_;
  const NetworkOptions options_;
  std::string provider_;

  // These belong to the worker while it is busy, and otherwise to the holder of the mutex.
  Stream stream_;
  std::unique_ptr<ModelSession> session_;
  std::optional<TensorMaker> maker_;
  std::optional<Frame> frame_;
  std::uint64_t number_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_busy_ = false;
  bool is_closing_ = false;
  std::exception_ptr failure_;
  std::string untold_failure_;
  std::vector<NetworkResult> results_;
  std::uint64_t offered_ = 0;
  std::atomic<std::uint64_t> completed_ = 0;
  std::atomic<std::uint64_t> skipped_ = 0;
  std::thread worker_;
};

NetworkStage::NetworkStage(const Device& device, const std::filesystem::path& model, NetworkOptions options)
    : state_(std::make_shared<State>(device, model, std::move(options))) {}

void NetworkStage::prepare(const VideoFormat& format) const { state_->prepare(format); }

bool NetworkStage::submit(Stream& stream, const Frame& frame) const { return state_->submit(stream, frame); }

std::vector<NetworkResult> NetworkStage::take_results() const { return state_->take_results(); }

void NetworkStage::finish() const { state_->finish(); }

const std::string& NetworkStage::provider() const { return state_->provider(); }

Size NetworkStage::input_size() const { return state_->input_size(); }

std::uint64_t NetworkStage::completed() const { return state_->completed(); }

std::uint64_t NetworkStage::skipped() const { return state_->skipped(); }

}  // namespace pixmoor
