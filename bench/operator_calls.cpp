// Times from C++ the calls that python_calls.py times from Python.
#include <fmt/format.h>

#include <algorithm>

#include "base/stopwatch.h"
#include "pixmoor/pixmoor.h"

using namespace pixmoor;

namespace {

double call_us(Stream& stream, const DeviceArray& source, const DeviceArray& target) {
  constexpr int calls = 200;
  std::vector<double> rounds(101);
  for (double& round : rounds) {
    Stopwatch stopwatch;
    for (int i = 0; i < calls; ++i) threshold(stream, source, 9, 255, Threshold::binary, target);
    round = 1000 * stopwatch.lap_ms() / calls;
    stream.synchronize();
  }
  std::ranges::sort(rounds);
  return rounds[rounds.size() / 2];
}

}  // namespace

int main() try {
  for (const char* name : {"cpu", ""}) {
    Stream stream(Device::open(name));
    const DeviceArray source(stream, {8, 8});
    fmt::print("{} C++: {:.1f} us, {:.1f} with a target\n", stream.device().info().id,
               call_us(stream, source, {}), call_us(stream, source, DeviceArray(stream, {8, 8})));
  }
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
