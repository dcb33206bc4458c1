// LZW compression as TIFF 6.0 has it (Welch, "A Technique for High-Performance Data Compression", 1984). Each
// byte's lookup waits for the one before, and whether it succeeds cannot be predicted. So two stretches of
// the data are coded in step, without branches, and joined by a code that clears the table.
#include "io/image/tiff/lzw.h"

#include <algorithm>
#include <array>
#include <bit>

namespace pixmoor::tiff {
namespace {

constexpr unsigned clear_code = 256;
constexpr unsigned end_code = 257;
constexpr unsigned first_string = 258;
constexpr unsigned most_strings = 4094 - first_string;

/// Appends codes, highest bit first. Their width follows the size of the table that a reader has by then.
class CodeWriter {
 public:
  explicit CodeWriter(std::size_t expected) { bytes_.reserve(expected); }

  /// Writes a clear code, and then the codes that were made with one table.
  void write_table(std::span<const std::uint32_t> slots) {
    std::array<std::uint8_t, 2 * (most_strings + 2)> packed;
    std::uint8_t* next = packed.data();
    Pending pending = pending_;
    pending.put(clear_code, next);
    pending.table_size = first_string;
    for (const std::uint32_t slot : slots) pending.put(slot & 4095, next);
    pending_ = pending;
    bytes_.insert(bytes_.end(), packed.data(), next);
  }

  Bytes finish() && {
    std::array<std::uint8_t, 4> packed{};
    std::uint8_t* next = packed.data();
    pending_.put(end_code, next);
    bytes_.insert(bytes_.end(), packed.data(), next + (pending_.count > 0 ? 1 : 0));
    return std::move(bytes_);
  }

 private:
  struct Pending {
    /// It also stores the byte that is not yet full, and perhaps one more.
    void put(unsigned code, std::uint8_t*& next) {
      count += std::bit_width(table_size++);
      bits |= code << (32 - count);
      for (int i = 0; i < 3; ++i) next[i] = static_cast<std::uint8_t>(bits >> (24 - 8 * i));
      next += count / 8;
      bits <<= count / 8 * 8;
      count %= 8;
    }

    std::uint32_t bits = 0;
    unsigned count = 0;
    unsigned table_size = first_string;
  };

  Bytes bytes_;
  Pending pending_;
};

/// Codes one stretch. A slot is a byte times 4096, plus the code of the string before it.
struct Lane {
  void step(unsigned byte) {
    const unsigned slot = byte << 12 | prefix;
    const unsigned found = table[slot];
    const unsigned is_new = 0U - static_cast<unsigned>(found == 0);
    table[slot] = static_cast<std::uint16_t>(found | ((first_string + count) & is_new));
    slots[count] = slot;
    count -= is_new;
    prefix = found | (byte & is_new);
    if (count == most_strings) clear();
  }

  void clear() {
    for (unsigned i = 0; i < count; ++i) table[slots[i]] = 0;
    slots += count;
    count = 0;
  }

  std::uint32_t* finish() {
    slots[count++] = prefix;
    clear();
    return slots;
  }

  std::uint16_t* table;  ///< The code of the string in each slot, or 0.
  std::uint32_t* slots;  ///< Those that were filled since the table was cleared. Each emitted a code.
  unsigned prefix;
  unsigned count = 0;
};

}  // namespace

Bytes lzw_coded(ByteSpan plain) {
  constexpr std::size_t longest_stretch = 1 << 17;
  constexpr std::size_t table_slots = 4096 << 8;
  // Making the tables would take longer than coding a small strip. Each lane leaves its own empty.
  thread_local std::vector<std::uint16_t> tables(2 * table_slots);
  std::vector<std::uint32_t> slots(std::min(plain.size(), 2 * longest_stretch));
  CodeWriter writer(plain.size() / 2);
  const auto write = [&](const std::uint32_t* begin, const std::uint32_t* end) {
    for (std::span rest(begin, end); !rest.empty();
         rest = rest.subspan(std::min<std::size_t>(rest.size(), most_strings)))
      writer.write_table(rest.first(std::min<std::size_t>(rest.size(), most_strings)));
  };
  while (plain.size() > 1) {
    const std::size_t length = std::min(longest_stretch, plain.size() / 2);
    const std::uint8_t* bytes = plain.data();
    Lane first{tables.data(), slots.data(), bytes[0]};
    Lane second{tables.data() + table_slots, slots.data() + length, bytes[length]};
    for (std::size_t i = 1; i < length; ++i) {
      first.step(bytes[i]);
      second.step(bytes[length + i]);
    }
    const std::uint32_t* first_end = first.finish();
    const std::uint32_t* second_end = second.finish();
    write(slots.data(), first_end);
    write(slots.data() + length, second_end);
    plain = plain.subspan(2 * length);
  }
  if (!plain.empty()) writer.write_table(std::array{std::uint32_t{plain[0]}});
  return std::move(writer).finish();
}

}  // namespace pixmoor::tiff
