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
#include "runtime/shape.h"

namespace pixmoor::jpeg {
namespace {

using kernels::BatchEntry;

std::size_t sample_count(const BaselineScan& scan) {
  return std::size_t{64} * kernels::block_count(scan.blocks);
}

using Scans = std::span<const BaselineScan* const>;

/// Uploads one member of each scan, end to end, and sets where each begins.
template <class T>
Buffer<T> upload_joined(Stream& stream, Scans scans, std::vector<T> BaselineScan::* member,
                        std::span<BatchEntry> entries, int BatchEntry::* first, std::size_t unit = 1) {
  std::size_t count = 0;
  for (const BaselineScan* scan : scans) count += (scan->*member).size();
  const Buffer<T> joined(stream, count);
  for (std::size_t i = 0, at = 0; i < scans.size(); ++i) {
    const std::vector<T>& own = scans[i]->*member;
    upload_bytes(stream, own.data(), joined.slice(at, own.size()).bytes());
    entries[i].*first = static_cast<int>(at / unit);
    at += own.size();
  }
  return joined;
}

/// Scans that are synchronised together, since one has too few subsequences to fill a large GPU.
class Batch {
 public:
  Batch(Stream& stream, Scans scans, int rounds)
      : stream_(stream),
        scans_(scans),
        places_(scans.size()),
        bits_(upload_joined(stream, scans, &BaselineScan::bits, places_, &BatchEntry::first_word, 4)),
        subsequences_(upload_joined(stream, scans, &BaselineScan::subsequences, places_,
                                    &BatchEntry::first_subsequence)),
        tables_(upload_joined(stream, scans, &BaselineScan::tables, places_, &BatchEntry::first_table)),
        lookups_(upload_joined(stream, scans, &BaselineScan::lookups, places_, &BatchEntry::first_lookup)),
        entries_(stream, subsequences_.size()),
        exits_(stream, subsequences_.size()),
        sums_(stream, sum_rows * subsequences_.size()) {
    int most = 0;
    int longest_interval = 0;
    for (std::size_t i = 0; i < scans.size(); ++i) {
      const std::vector<kernels::Subsequence>& own = scans[i]->subsequences;
      places_[i].subsequence_count = static_cast<int>(own.size());
      places_[i].blocks = scans[i]->blocks;
      most = std::max(most, places_[i].subsequence_count);
      for (int k = 0; k < std::ssize(own); ++k)
        longest_interval = std::max(longest_interval, k + 1 - own[k].first);
    }
    table_ = Buffer<BatchEntry>(stream, places_);
    Buffer<int> last_exits(stream, exits_.size());
    // Each round settles at least one more subsequence of each restart interval.
    for (int round = 0; round < std::min(rounds, longest_interval); ++round) {
      std::swap(exits_, last_exits);
      launch_over(stream, most, 1, static_cast<int>(scans.size()),
                  kernels::SynchroniseHuffman{table_, bits_, subsequences_, tables_, lookups_, last_exits,
                                              exits_, entries_, sums_, round == 0 ? 1 : 0});
    }
  }

  DeviceArray decode(std::size_t index, const Buffer<int>& verdict) const {
    const BaselineScan& scan = *scans_[index];
    const UprightWalk walk =
        walk_upright({scan.shape.width, scan.shape.height}, 1 << 16, scan.tags.orientation);
    DeviceArray pixels(stream_, {walk.shape.width, walk.shape.height, scan.shape.channels});
    const Buffer<kernels::uint4> coefficients(decode_coefficients(index, verdict));
    const Buffer<std::uint8_t> planes(stream_, sample_count(scan));
    launch_along(
        stream_, kernels::block_count(scan.blocks),
        kernels::InverseDct{coefficients, tables_.slice(places_[index].first_table, scan.tables.size()),
                            Buffer<std::uint32_t>(planes), verdict, scan.blocks});
    launch_over(stream_, pixels.width(), pixels.height(),
                kernels::PlanesToPixels{planes, pixels, scan.blocks, pixels.width(), pixels.height(),
                                        static_cast<std::uint32_t>(walk.corner),
                                        static_cast<std::uint32_t>(walk.step_x),
                                        static_cast<std::uint32_t>(walk.step_y)});
    return pixels;
  }

 private:
  static constexpr int sum_rows = 4;

  Buffer<std::int16_t> decode_coefficients(std::size_t index, const Buffer<int>& verdict) const {
    const std::size_t first = places_[index].first_subsequence;
    const int count = places_[index].subsequence_count;
    const Buffer<int> sums = sums_.slice(sum_rows * first, std::size_t{sum_rows} * count);
    launch(stream_, {sum_rows, 1},
           kernels::PrefixSums{sums, Buffer<int>(stream_, sum_rows), count, sum_rows * count});
    const Buffer<std::int16_t> coefficients(stream_, sample_count(*scans_[index]));
    coefficients.clear(stream_);
    launch_over(stream_, count, 1,
                kernels::DecodeHuffman{table_.slice(index, 1), bits_, subsequences_.slice(first, count),
                                       tables_, lookups_, exits_.slice(first, count),
                                       entries_.slice(first, count), sums, coefficients, verdict});
    return coefficients;
  }

  Stream& stream_;
  Scans scans_;
  std::vector<BatchEntry> places_;
  Buffer<std::uint32_t> bits_;
  Buffer<kernels::Subsequence> subsequences_;
  Buffer<kernels::ComponentTables> tables_;
  Buffer<std::uint16_t> lookups_;
  Buffer<int> entries_;
  Buffer<int> exits_;
  Buffer<int> sums_;
  Buffer<BatchEntry> table_;
};

}  // namespace

DecodingBytes decoding_bytes(const BaselineScan& scan) {
  return {packed_bytes(scan.shape) + scan.bits.size() + 48 * scan.subsequences.size(),
          3 * sample_count(scan)};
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
    // The next batch is uploaded while this one is decoded.
    constexpr std::size_t batch_size = 8;
    for (std::size_t first = 0; first < waiting.size(); first += batch_size) {
      const std::span own = std::span(waiting).subspan(first, std::min(batch_size, waiting.size() - first));
      std::vector<const BaselineScan*> members;
      for (const std::size_t i : own) members.push_back(&scans[i]);
      const Batch batch(stream, members, rounds);
      for (std::size_t k = 0; k < own.size(); ++k)
        results[own[k]] = batch.decode(k, verdicts.slice(own[k], 1));
    }
    const std::vector<int> found = verdicts.read(stream);
    for (const std::size_t i : waiting) {
      if (found[i] != 0) results[i] = {};
    }
    std::erase_if(waiting, [&](std::size_t i) { return found[i] != kernels::scan_is_unsettled; });
  }
  return results;
}

}  // namespace pixmoor::jpeg
