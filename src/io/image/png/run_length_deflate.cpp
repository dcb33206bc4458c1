// Deflate (RFC 1951) for filtered photographs, which have long runs of one value but hardly any other
// repeats. It looks only for such runs, eight bytes at a time, and gives the rest dynamic Huffman codes.
// zlib's Z_RLE makes files of the same size, and takes several times as long.
#include "io/image/png/run_length_deflate.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <queue>
#include <utility>

namespace pixmoor {
namespace {

constexpr int end_of_block = 256;
constexpr int symbol_count = 286;
constexpr int longest_code = 14;  // so that four fit in a word, beside a partial byte
constexpr std::size_t step = 8;
constexpr std::size_t longest_run = 258;

using Counts = std::array<std::uint32_t, symbol_count>;

struct Code {
  std::uint32_t bits = 0;  ///< The first is the lowest.
  int length = 0;
};
using Codes = std::array<Code, symbol_count>;

std::uint32_t reversed(std::uint32_t bits, int length) {
  std::uint32_t result = 0;
  for (int i = 0; i < length; ++i) result |= (bits >> i & 1) << (length - 1 - i);
  return result;
}

/// Huffman's algorithm. Two symbols or more must occur.
Codes code_lengths(const Counts& counts) {
  using Node = std::pair<std::uint32_t, int>;
  std::priority_queue<Node, std::vector<Node>, std::greater<>> rarest;
  for (int symbol = 0; symbol < symbol_count; ++symbol) {
    if (counts[symbol] > 0) rarest.emplace(counts[symbol], symbol);
  }
  std::vector<int> parents(symbol_count, -1);
  while (rarest.size() > 1) {
    Node joined{0, static_cast<int>(parents.size())};
    for (int i = 0; i < 2; ++i, rarest.pop()) {
      joined.first += rarest.top().first;
      parents[rarest.top().second] = joined.second;
    }
    parents.push_back(-1);
    rarest.push(joined);
  }
  Codes codes;
  for (int symbol = 0; symbol < symbol_count; ++symbol) {
    for (int node = parents[symbol]; node >= 0; node = parents[node]) ++codes[symbol].length;
  }
  return codes;
}

Codes canonical_codes(Counts counts) {
  Codes codes;
  // Counting the rarest symbols more often shortens the longest codes.
  for (std::uint32_t least = 12;; least *= 2) {
    for (std::uint32_t& count : counts) count = count > 0 ? std::max(count, least) : 0;
    codes = code_lengths(counts);
    if (std::ranges::max(codes, {}, &Code::length).length <= longest_code) break;
  }
  std::uint32_t next = 0;
  for (int length = 1; length <= longest_code; ++length, next *= 2) {
    for (Code& code : codes) {
      if (code.length == length) code.bits = reversed(next++, length);
    }
  }
  return codes;
}

/// A match's length as a symbol and the extra bits after it, for lengths from 8 to 258.
std::pair<int, Code> length_symbol(std::size_t length) {
  if (length == longest_run) return {symbol_count - 1, {}};
  const auto above = static_cast<std::uint32_t>(length - 3);
  const int extra = static_cast<int>(std::bit_width(above)) - 3;
  return {257 + 4 * extra + static_cast<int>(above >> extra), {above & ((1U << extra) - 1), extra}};
}

/// Calls `on_run(length)` where the byte before repeats, and elsewhere `on_literals` with up to four bytes.
template <class OnLiterals, class OnRun>
void parse(ByteSpan block, const OnLiterals& on_literals, const OnRun& on_run) {
  const std::uint8_t* bytes = block.data();
  const auto repeats = [&](std::size_t at) {
    return at > 0 && at + step <= block.size() && std::memcmp(bytes + at, bytes + at - 1, step) == 0;
  };
  std::size_t at = 0;
  while (at + step <= block.size()) {
    std::size_t run = 0;
    while (run < longest_run && repeats(at + run)) run += step;
    run = std::min(run, longest_run);
    if (run > 0) {
      on_run(run);
    } else {
      on_literals(bytes + at, 4);
      on_literals(bytes + at + 4, 4);
    }
    at += std::max(run, step);
  }
  for (; at < block.size(); ++at) on_literals(bytes + at, 1);
}

/// It stores whole words, so it needs eight bytes to spare.
struct BitWriter {
  void add(Code code) {
    pending |= std::uint64_t{code.bits} << count;
    count += code.length;
  }
  void flush() {
    static_assert(std::endian::native == std::endian::little);
    std::memcpy(next, &pending, sizeof pending);
    next += count / 8;
    pending >>= count / 8 * 8;
    count %= 8;
  }
  void write(Code code) {
    add(code);
    flush();
  }

  std::uint8_t* next = nullptr;
  std::uint64_t pending = 0;
  unsigned count = 0;
};

// Each length from 0 to 15 gets a code of four bits. Of the two distances, only 1 is used.
void write_header(const Codes& codes, BitWriter& writer) {
  constexpr std::uint32_t dynamic_block = 4;
  for (const Code field : {Code{dynamic_block, 3}, {symbol_count - 257, 5}, {2 - 1, 5}, {19 - 4, 4}})
    writer.write(field);
  for (int i = 0; i < 19; ++i) writer.write({i < 3 ? 0U : 4U, 3});
  for (const Code& code : codes) writer.write({reversed(code.length, 4), 4});
  for (int i = 0; i < 2; ++i) writer.write({reversed(1, 4), 4});
}

// The writer is a copy, so that it stays in registers while bytes are stored.
BitWriter write_block(ByteSpan block, BitWriter writer) {
  // Neighbours are often equal, and one counter would make each wait for the last.
  std::array<Counts, 4> counts{};
  parse(
      block,
      [&](const std::uint8_t* bytes, int count) {
        for (int i = 0; i < count; ++i) ++counts[i][bytes[i]];
      },
      [&](std::size_t run) { ++counts[0][length_symbol(run).first]; });
  for (int symbol = 0; symbol < end_of_block; ++symbol)
    counts[0][symbol] += counts[1][symbol] + counts[2][symbol] + counts[3][symbol];
  counts[0][end_of_block] = 1;
  const Codes codes = canonical_codes(counts[0]);
  write_header(codes, writer);
  parse(
      block,
      [&](const std::uint8_t* bytes, int count) {
        for (int i = 0; i < count; ++i) writer.add(codes[bytes[i]]);
        writer.flush();
      },
      [&](std::size_t run) {
        const auto [symbol, extra] = length_symbol(run);
        writer.add(codes[symbol]);
        writer.write({extra.bits, extra.length + 1});  // the distance's code is one 0
      });
  writer.write(codes[end_of_block]);
  return writer;
}

}  // namespace

Bytes run_length_deflate(ByteSpan plain, bool is_last) {
  constexpr std::size_t block_bytes = 1 << 17;
  constexpr std::size_t header_bytes = 256;
  Bytes scratch(std::min(block_bytes, plain.size()) * longest_code / 8 + header_bytes);
  Bytes bytes;
  bytes.reserve(plain.size() / 2);
  BitWriter writer{scratch.data()};
  const auto keep_whole_bytes = [&] {
    bytes.insert(bytes.end(), scratch.data(), std::exchange(writer.next, scratch.data()));
  };
  for (std::size_t at = 0; at < plain.size(); at += block_bytes) {
    writer = write_block(plain.subspan(at, std::min(block_bytes, plain.size() - at)), writer);
    keep_whole_bytes();
  }
  // An empty stored block reaches a whole byte.
  writer.write({is_last ? 1U : 0U, 3});
  writer.write({0, static_cast<int>((8 - writer.count) % 8)});
  writer.write({0xFFFF0000, 32});
  keep_whole_bytes();
  return bytes;
}

}  // namespace pixmoor
