// Python bindings for recorded graphs of operators, and for the profiler.
#include "call.h"
#include "parts.h"
#include "records.h"
#include "runtime/memory/block.h"

namespace pixmoor::python {
namespace {

/// A Graph that records a Python function, the "chain". The function is stored in the Python object's
/// `__dict__` and not here, so that the garbage collector can find cycles through it.
struct PythonGraph {
  struct Run {
    nb::handle chain;
    SharedQueue queue;
    std::span<const Elements> operands;
  };

  PythonGraph() = default;
  PythonGraph(const PythonGraph&) = delete;
  PythonGraph& operator=(const PythonGraph&) = delete;

  std::shared_ptr<void> call_chain(Arrays arrays) const {
    std::shared_ptr<void> result;
    WithoutGil::with_gil([&] {
      nb::list arguments;
      for (std::size_t i = 0; i < arrays.size(); ++i)
        arguments.append(Array(arrays[i], now.queue->device(), now.operands[i].axes()));
      const EnteredQueue entered(now.queue);
      result = deferred_owner(now.chain(*arguments));
    });
    return result;
  }

  /// Records the graph again when the Python shapes change. The library cannot detect that itself, since
  /// different shapes can fold into the same rows and columns.
  std::shared_ptr<void> run(Stream& stream, Arrays arrays) {
    if (!graph || !std::ranges::equal(now.operands, recorded_axes, {}, &Operand::axes)) {
      graph.emplace([this](Stream& /*stream*/, Arrays given) { return call_chain(given); });
      recorded_axes.clear();
      for (const Operand& operand : now.operands) recorded_axes.push_back(operand.axes());
    }
    return Graph(*graph).run(stream, arrays);
  }

  std::optional<Graph<std::shared_ptr<void>>> graph;
  std::vector<Axes> recorded_axes;
  Mutexes mutexes = new_mutex();
  Run now;
};

Anything run_graph(nb::pointer_and_handle<PythonGraph> self, const nb::args& arrays,
                   const DeviceChoice& device, const StreamChoice& stream) {
  std::vector<Elements> operands;
  for (const nb::handle array : arrays) operands.emplace_back(array);
  Call call(device, stream);
  for (Operand& operand : operands) call.add(operand);
  call.add(self.p->mutexes);
  const nb::object chain = self.h.attr("_chain");
  const SharedQueue queue = call.queue();
  const std::shared_ptr<void> result = call.run([&](Stream& on) {
    std::vector<DeviceArray> bound;
    for (Operand& operand : operands) {
      bound.push_back(operand.on(on));
      // A copy is made read-only, because anything that the function wrote to it would be lost.
      if (operand.is_copy()) bytes_of(bound.back()).block->read_only = true;
    }
    self.p->now = {chain, queue, operands};
    return self.p->run(on, bound);
  });
  return nb::borrow(static_cast<PyObject*>(result.get()));
}

/// A profiler as a context manager. Its results remain readable after the `with` block.
struct PythonProfiler {
  Device device;
  std::optional<std::filesystem::path> trace;
  std::shared_ptr<Profiler> profiler{};
  SharedQueue queue{};
  std::vector<KernelTime> times{};
};

void stop(PythonProfiler& self, const nb::args& /*exception*/) {
  const std::shared_ptr<Profiler> profiler = std::exchange(self.profiler, nullptr);
  if (!profiler) return;
  leave_queue();
  Call(std::exchange(self.queue, nullptr)).run([](Stream& stream) { stream.synchronize(); });
  self.times = profiler->kernel_times();
  if (self.trace) profiler->write_trace(*self.trace);
}

}  // namespace

void bind_graphs(nb::module_& module) {
  nb::class_<PythonGraph>(module, "Graph",
                          "A chain of operators that is recorded once, and replayed on new arrays at a "
                          "fraction of the host's cost.",
                          nb::dynamic_attr())
      .def(
          "__init__",
          [](nb::pointer_and_handle<PythonGraph> self,
             const Annotated<nb::detail::const_name("collections.abc.Callable[..., object]")>& chain) {
            self.h.attr("_chain") = chain;
            new (self.p) PythonGraph();
          },
          "chain"_a,
          "The chain takes DeviceArrays. It cannot upload, download or wait, and its result is valid until "
          "the next run.")
      .def(
          "run", run_graph, "arrays"_a, "device"_a = nb::none(), "stream"_a = nb::none(),
          "Enqueues the chain on its inputs and outputs, and returns what it returned. An output that "
          "overlaps another argument is an error, and so is one that would have to be copied to the device.");

  def_record<KernelTime>(module, "KernelTime", "All launches of one kernel.",
                         field("name", &KernelTime::name), field("launches", &KernelTime::launches),
                         field("milliseconds", &KernelTime::milliseconds));
  nb::class_<PythonProfiler>(
      module, "Profiler",
      "Times each command inside its `with` block, by the device's clock. A process runs one at a time.")
      .def(
          "__init__",
          [](PythonProfiler* self, const std::optional<std::filesystem::path>& trace,
             const DeviceChoice& device) { new (self) PythonProfiler{device_from_python(device), trace}; },
          "trace"_a = nb::none(), nb::kw_only(), "device"_a = nb::none(),
          "`trace` is a file to write at the end, which Perfetto opens.")
      .def(
          "__enter__",
          [](PythonProfiler& self) -> PythonProfiler& {
            self.profiler = std::make_shared<Profiler>();
            // Only streams created from here on are timed.
            self.queue = std::make_shared<Queue>(Stream(self.device));
            enter_queue(self.queue);
            return self;
          },
          nb::rv_policy::none)
      .def("__exit__", stop)
      .def(
          "kernel_times", [](const PythonProfiler& self) { return self.times; },
          "Of the block that has ended; the dearest first.");
}

}  // namespace pixmoor::python
