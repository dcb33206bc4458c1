#pragma once

#include <any>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>

#include "pixmoor/device_array.h"
#include "pixmoor/export.h"

namespace pixmoor {

using Arrays = std::span<const DeviceArray>;

namespace runtime {
class GraphState;

/// The type-erased implementation of Graph.
class PIXMOOR_API AnyGraph {
 public:
  explicit AnyGraph(std::function<std::any(Stream&, Arrays)> chain);
  std::any run(Stream& stream, Arrays arrays) const;

 private:
  std::shared_ptr<GraphState> state_;
};
}  // namespace runtime

/// A chain of operators that is recorded once, and replayed on new arrays at a fraction of the host's cost.
/// Copies share it; use them from one thread at a time.
///
/// The chain may only enqueue work on the stream that it is given: it cannot upload, download or wait. What
/// it allocates belongs to the graph, so a result is valid until the next run.
template <class Result = void>
class Graph {
 public:
  explicit Graph(std::function<Result(Stream&, Arrays)> chain)
      : graph_([call = std::move(chain)](Stream& stream, Arrays arrays) -> std::any {
          if constexpr (std::is_void_v<Result>) {
            call(stream, arrays);
            return {};
          } else {
            return call(stream, arrays);
          }
        }) {}

  /// Enqueues the chain on `arrays`, its inputs and outputs. It is recorded again when their shapes or
  /// pitches change. On the CPU, each run calls the chain. Throws InputError if the chain writes an array
  /// that overlaps another of them.
  Result run(Stream& stream, Arrays arrays) const {
    std::any result = graph_.run(stream, arrays);
    if constexpr (!std::is_void_v<Result>) return std::any_cast<Result>(std::move(result));
  }
  Result run(Stream& stream, std::initializer_list<DeviceArray> arrays) const {
    return run(stream, Arrays(arrays.begin(), arrays.size()));
  }

 private:
  runtime::AnyGraph graph_;
};

}  // namespace pixmoor
