// Graph capture and replay. The chain runs once on placeholder arrays, and its commands are captured. A
// replay binds the real arrays in their place, and runs the driver's recording for those addresses, which is
// kept in a least-recently-used cache.
#include "pixmoor/graph.h"

#include <algorithm>
#include <list>
#include <map>
#include <optional>
#include <vector>

#include "base/fail.h"
#include "base/process_exit.h"
#include "runtime/graph/chain.h"

namespace pixmoor {

bool is_recording(const Stream& stream) {
  return runtime::Access::state(stream).chain != nullptr && !is_cpu(stream);
}

void before_each_replay(Stream& stream, std::function<void()> reset) {
  runtime::Access::state(stream).chain->resets.push_back(std::move(reset));
}

namespace runtime {
namespace {

using ChainFunction = std::function<std::any(Stream&, Arrays)>;

std::any call_chain(const ChainFunction& function, Stream& stream, Arrays arrays, Chain& chain) {
  struct Scope {
    StreamState& state;
    ~Scope() { state.chain = nullptr; }
  } const scope{Access::state(stream)};
  scope.state.chain = &chain;
  return function(stream, arrays);
}

/// As overlap(), but it also knows two views of the same foreign memory, which have different blocks.
bool share_memory(const DeviceArray& a, const DeviceArray& b) {
  if (a.shape().empty() || b.shape().empty()) return false;
  const std::shared_ptr<Block> block = bytes_of(a).block;
  if (block == bytes_of(b).block) return overlap(a, b);
  const auto address_of = [](const DeviceArray& array) -> std::size_t {
    const backend::Range range = locate(bytes_of(array));
    const std::uint64_t base = range.memory->host != nullptr
                                   ? reinterpret_cast<std::uintptr_t>(range.memory->host)
                                   : range.memory->address;
    return base != 0 ? base + range.offset : 0;
  };
  // They are compared as if both lay in one block that begins at address 0.
  const std::size_t first = address_of(a);
  const std::size_t second = address_of(b);
  return first != 0 && second != 0 &&
         overlap(Access::array({block, first}, a.shape(), a.pitch()),
                 Access::array({block, second}, b.shape(), b.pitch()));
}

constexpr const char* overlap_fault = "overlaps another argument of the Graph";

bool overlaps_another(Arrays arrays, std::size_t index) {
  return std::ranges::any_of(arrays, [&](const DeviceArray& other) {
    return &other != &arrays[index] && share_memory(arrays[index], other);
  });
}

// The CPU runs the chain at once, and learns only then what it writes. So the chain gets read-only views of
// the arguments that overlap, and an operator that would write one throws before it starts.
std::any call_on_cpu(const ChainFunction& function, Stream& stream, Arrays arrays) {
  std::vector<DeviceArray> guarded(arrays.begin(), arrays.end());
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (!overlaps_another(arrays, i)) continue;
    require_usable(bytes_of(arrays[i]), stream.device(), false);
    const DeviceBytes view = view_host(stream.device(), arrays[i].host_view(), true);
    view.block->why_read_only = overlap_fault;
    guarded[i] = Access::array(view, arrays[i].shape(), arrays[i].pitch());
  }
  Chain unused;  // so that the CPU refuses what a GPU would
  return call_chain(function, stream, guarded, unused);
}

/// The captured commands for arguments of one shape and pitch, with a driver's recording for each recently
/// used set of arguments.
class Plan : public backend::Resource {
 public:
  Plan(const ChainFunction& function, Stream& stream, Arrays arrays) : device_(stream.device()) {
    for (const DeviceArray& array : arrays) {
      const DeviceBytes placeholder{std::make_shared<Block>(device_), 0, 0};
      argument_of_[placeholder.block.get()] = placeholders_.size();
      placeholders_.push_back(Access::array(placeholder, array.shape(), array.pitch()));
    }
    result = call_chain(function, stream, placeholders_, chain_);
    for (const Step& step : chain_.steps) {
      std::ranges::for_each(step.buffers, [&](const auto& buffer) { note_access(buffer); });
      load_ += step.load;
    }
  }
  ~Plan() override {
    for (Recorded& recorded : recordings_) release_when_idle(recorded);
  }

  bool fits(const Stream& stream, Arrays arrays) const {
    const auto same_layout = [](const DeviceArray& a, const DeviceArray& b) {
      return a.shape() == b.shape() && a.pitch() == b.pitch();
    };
    return stream.device() == device_ && std::ranges::equal(arrays, placeholders_, same_layout);
  }

  void replay(Stream& stream, Arrays arrays) {
    const StreamState& state = Access::state(stream);
    for (const BufferArgument& buffer : touched_) {
      const auto argument = argument_of_.find(buffer.bytes.block.get());
      if (buffer.writes && argument != argument_of_.end() && overlaps_another(arrays, argument->second))
        fail<InputError>("cannot write to an array that {}", overlap_fault);
    }
    bool touches_host = false;
    for (const BufferArgument& buffer : touched_) {
      touches_host |= state.use(bind(buffer.bytes, arrays), buffer.writes).memory->host != nullptr;
    }
    if (touches_host) {
      for_each_step(arrays, [&](const Step& step, Uses uses) {
        count_traffic(state.device_state, uses, step.copied_bytes);
      });
    }
    for (const SampledImage& texture : chain_.textures) texture.use(stream);
    for (const auto& reset : chain_.resets) reset();
    if (chain_.steps.empty()) return;
    // The steps are enqueued one by one under a profiler, which times each kernel, or if they are too long
    // for one submission. A recording is one submission, and the watchdog times that as a whole on every API
    // but CUDA.
    const bool is_too_long = load_ > 1 && device_.info().api != Api::cuda;
    Recorded* recorded = state.is_timed || is_too_long ? nullptr : find_or_record(arrays);
    if (recorded != nullptr) recorded->accessors.add(state.timeline);
    state.timeline->enqueue([&](backend::Queue& queue) {
      if (recorded != nullptr) {
        state.submission.submit_if_full(queue, load_);
        queue.replay(*recorded->recording);
      } else {
        for_each_step(arrays, [&](const Step& step, Uses uses) {
          state.submission.submit_if_full(queue, step.load);
          step.issue(queue, uses);
        });
      }
    });
  }

  std::any result;

 private:
  // This is enough for the ring buffers of several cameras.
  static constexpr std::size_t max_recordings = 64;

  using Key = std::vector<std::pair<std::uint64_t, std::uint64_t>>;
  struct Recorded {
    Key key;
    std::shared_ptr<backend::Recording> recording;
    Accessors accessors;
  };

  void note_access(const BufferArgument& buffer) {
    if (!buffer.bytes.block) return;
    const auto known =
        std::ranges::find(touched_, buffer.bytes.block, [](const auto& one) { return one.bytes.block; });
    if (known == touched_.end()) {
      touched_.push_back(buffer);
    } else {
      known->writes |= buffer.writes;
    }
  }

  DeviceBytes bind(const DeviceBytes& bytes, Arrays arrays) const {
    const auto argument = argument_of_.find(bytes.block.get());
    if (argument == argument_of_.end()) return bytes;
    const DeviceBytes whole = bytes_of(arrays[argument->second]);
    return {whole.block, whole.offset + bytes.offset, bytes.size};
  }

  void for_each_step(Arrays arrays, const std::function<void(const Step&, Uses)>& visit) const {
    std::array<backend::Use, max_buffers> uses;
    for (const Step& step : chain_.steps) {
      std::ranges::transform(step.buffers, uses.begin(), [&](const BufferArgument& buffer) {
        return backend::Use{locate(bind(buffer.bytes, arrays)), buffer.writes};
      });
      visit(step, {uses.data(), step.buffers.size()});
    }
  }

  // Returns null if the API has no recordings.
  Recorded* find_or_record(Arrays arrays) {
    Key key;
    for (const DeviceArray& array : arrays) {
      const backend::Range range = locate(bytes_of(array));
      if (range.memory != nullptr)
        key.emplace_back(range.memory->identity, range.memory->address + range.offset);
    }
    if (const auto found = std::ranges::find(recordings_, key, &Recorded::key); found != recordings_.end()) {
      recordings_.splice(recordings_.begin(), recordings_, found);
      return &recordings_.front();
    }
    std::shared_ptr<backend::Recording> recording = Access::state(device_).context->create_recording();
    if (!recording) return nullptr;
    for_each_step(arrays, [&](const Step& step, Uses uses) { step.issue(*recording, uses); });
    recording->finish();
    if (recordings_.size() == max_recordings) {
      release_when_idle(recordings_.back());
      recordings_.pop_back();
    }
    recordings_.push_front({std::move(key), std::move(recording), {}});
    return &recordings_.front();
  }

  void release_when_idle(Recorded& recorded) noexcept {
    Markers markers;
    unless_exiting([&] { markers = recorded.accessors.take_all(); });
    Access::state(device_).deferred_release.add(std::move(markers),
                                                [recording = std::move(recorded.recording)] {});
  }

  Device device_;
  std::vector<DeviceArray> placeholders_;
  std::map<const Block*, std::size_t> argument_of_;
  Chain chain_;
  double load_ = 0;
  // One entry for each block that the steps access.
  std::vector<BufferArgument> touched_;
  std::list<Recorded> recordings_;  // the most recently used first
};

}  // namespace

class GraphState {
 public:
  explicit GraphState(ChainFunction function) : function_(std::move(function)) {}

  std::any run(Stream& stream, Arrays arrays) {
    // If another graph is capturing this stream, these commands become part of that graph.
    if (Access::state(stream).chain != nullptr) return function_(stream, arrays);
    if (is_cpu(stream)) return call_on_cpu(function_, stream, arrays);
    if (!plan_ || !plan_->fits(stream, arrays)) plan_.emplace(function_, stream, arrays);
    plan_->replay(stream, arrays);
    return plan_->result;
  }

 private:
  ChainFunction function_;
  std::optional<Plan> plan_;
};

AnyGraph::AnyGraph(ChainFunction chain) : state_(std::make_shared<GraphState>(std::move(chain))) {}

std::any AnyGraph::run(Stream& stream, Arrays arrays) const { return state_->run(stream, arrays); }

}  // namespace runtime
}  // namespace pixmoor
