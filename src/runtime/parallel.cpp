#include "runtime/parallel.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "runtime/integer_math.h"

namespace pixmoor {

void parallel_for(int count, const std::function<void(int)>& body) {
  if (count <= 1) {
    if (count == 1) body(0);
    return;
  }
#ifdef __SANITIZE_THREAD__
  // ThreadSanitizer cannot see the synchronisation inside a oneTBB that was built without it.
  std::atomic<int> next = 0;
  const auto work = [&] {
    for (int i = next++; i < count; i = next++) body(i);
  };
  std::future<void> helper = std::async(std::launch::async, work);
  work();
  helper.get();
#else
  // Isolation stops a waiting thread from starting an outer task, which could want a lock that it holds.
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(0, count, body); });
#endif
}

void parallel_strips(int count, int strip, const std::function<void(int, int)>& body) {
  parallel_for(divide_up(count, strip), [&](int i) { body(i * strip, std::min(count, (i + 1) * strip)); });
}

int core_count() { return tbb::this_task_arena::max_concurrency(); }

}  // namespace pixmoor
