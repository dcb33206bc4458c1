#include "runtime/parallel.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

#include "runtime/integer_math.h"

namespace pixmoor {

void parallel_for(int count, const std::function<void(int)>& body) {
  if (count <= 1) {
    if (count == 1) body(0);
    return;
  }
  // Isolation stops a waiting thread from starting an outer task, which could want a lock that it holds.
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(0, count, body); });
}

void parallel_strips(int count, int strip, const std::function<void(int, int)>& body) {
  parallel_for(divide_up(count, strip), [&](int i) { body(i * strip, std::min(count, (i + 1) * strip)); });
}

int core_count() { return tbb::this_task_arena::max_concurrency(); }

}  // namespace pixmoor
