// JPEG decoding on a device (Weissenberger and Schmidt, "Accelerating JPEG Decompression on GPUs", HiPC
// 2021). Huffman codes synchronise themselves: a decoder that starts at a wrong place soon reads the right
// symbols. So the scan is cut into subsequences that are decoded in parallel from a guess, and then again
// from where the one before ended, until they all agree. Prefix sums then give each its first block and its
// DC predictions.
#include "io/image/jpeg/device_decoder.h"

#include <numeric>

#include "io/image/jpeg/device_decoder.launch.h"
#include "io/image/jpeg/huffman.launch.h"
#include "io/image/jpeg/prefix_sums.launch.h"
#include "io/image/pixel_forms.h"

namespace pixmoor::jpeg {
namespace {

using kernels::ComponentTables;

std::size_t sample_count(const BaselineScan& scan) {
  return std::size_t{64} * kernels::block_count(scan.blocks);
}

Buffer<std::int16_t> decode_coefficients(Stream& stream, const BaselineScan& scan,
                                         const Buffer<ComponentTables>& tables, int rounds,
                                         const Buffer<int>& verdict) {
  constexpr int sum_rows = 4;
  const int count = static_cast<int>(scan.subsequences.size());
  const Buffer<std::uint32_t> bits(Buffer<std::uint8_t>(stream, scan.bits));
  const Buffer<kernels::Subsequence> subsequences(stream, scan.subsequences);
  const Buffer<std::uint16_t> lookups(stream, scan.lookups);
  const Buffer<int> entries(stream, count);
  const Buffer<int> sums(stream, std::size_t{sum_rows} * count);
  Buffer<int> exits(stream, count);
  Buffer<int> last_exits(stream, count);
  // Each round settles at least one more subsequence of each restart interval.
  int longest = 0;
  for (int i = 0; i < count; ++i) longest = std::max(longest, i + 1 - scan.subsequences[i].first);
  for (int round = 0; round < std::min(rounds, longest); ++round) {
    std::swap(exits, last_exits);
    launch_along(stream, count,
                 kernels::SynchroniseHuffman{bits, subsequences, tables, lookups, last_exits, exits, entries,
                                             sums, scan.blocks, count, round == 0 ? 1 : 0});
  }
  launch(stream, {sum_rows, 1},
         kernels::PrefixSums{sums, Buffer<int>(stream, sum_rows), count, sum_rows * count});
  const Buffer<std::int16_t> coefficients(stream, sample_count(scan));
  coefficients.clear(stream);
  launch_along(stream, count,
               kernels::DecodeHuffman{bits, subsequences, tables, lookups, exits, entries, sums, coefficients,
                                      verdict, scan.blocks, count});
  return coefficients;
}

DeviceArray enqueue_decoding(Stream& stream, const BaselineScan& scan, int rounds,
                             const Buffer<int>& verdict) {
  const UprightWalk walk =
      walk_upright({scan.shape.width, scan.shape.height}, 1 << 16, scan.tags.orientation);
  DeviceArray pixels(stream, {walk.shape.width, walk.shape.height, scan.shape.channels});
  const Buffer<ComponentTables> tables(stream, scan.tables);
  const Buffer<kernels::uint4> coefficients(decode_coefficients(stream, scan, tables, rounds, verdict));
  const Buffer<std::uint8_t> planes(stream, sample_count(scan));
  launch_along(
      stream, kernels::block_count(scan.blocks),
      kernels::InverseDct{coefficients, tables, Buffer<std::uint32_t>(planes), verdict, scan.blocks});
  launch_over(stream, pixels.width(), pixels.height(),
              kernels::PlanesToPixels{planes, pixels, scan.blocks, pixels.width(), pixels.height(),
                                      static_cast<std::uint32_t>(walk.corner),
                                      static_cast<std::uint32_t>(walk.step_x),
                                      static_cast<std::uint32_t>(walk.step_y)});
  return pixels;
}

}  // namespace

std::uint64_t decoding_bytes(const BaselineScan& scan) {
  return 3 * sample_count(scan) + scan.bits.size() + 48 * scan.subsequences.size();
}

std::vector<DeviceArray> decode_on_device(Stream& stream, std::span<const BaselineScan> scans) {
  std::vector<DeviceArray> results(scans.size());
  std::vector<std::size_t> waiting(scans.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  // Photos settle in the first number of rounds. A flat area repeats one pattern, and may keep a decoder out
  // of step.
  for (const int rounds : {24, 400}) {
    if (waiting.empty()) break;
    const Buffer<int> verdicts(stream, scans.size());
    verdicts.clear(stream);
    for (const std::size_t i : waiting)
      results[i] = enqueue_decoding(stream, scans[i], rounds, verdicts.slice(i, 1));
    const std::vector<int> found = verdicts.read(stream);
    for (const std::size_t i : waiting) {
      if (found[i] != 0) results[i] = {};
    }
    std::erase_if(waiting, [&](std::size_t i) { return found[i] != kernels::scan_is_unsettled; });
  }
  return results;
}

}  // namespace pixmoor::jpeg
