// Tells padding from damage by walking a scan's Huffman codes (ITU-T T.81, F.2.2), without making pixels.
//
// After a flipped bit a Huffman decoder soon resynchronises, but it may have counted too many blocks. It then
// finishes early, and the remaining bytes parse as whole minimum coded units (MCUs). Padding does not, even
// if it is uninitialised memory.
#include "io/image/jpeg/jpeg_padding.h"

namespace pixmoor::jpeg {
namespace {

class BitReader {
 public:
  explicit BitReader(ByteSpan bytes) : bytes_(bytes) {}

  /// False if the data ends first, or is no valid MCU.
  bool skip_mcu(const ScanLayout& layout) {
    return std::ranges::all_of(layout.blocks,
                               [&](const ScanLayout::Block& block) { return skip_block(block); });
  }

  /// The bytes after the one in which the last code ended.
  ByteSpan rest() const { return bytes_.subspan((position_ + 7) / 8); }

  /// An encoder fills its last byte with ones.
  bool is_at_fill() const {
    const unsigned fill = 0xFFU >> position_ % 8;
    return position_ % 8 == 0 || (bytes_[position_ / 8] & fill) == fill;
  }

 private:
  /// -1 if the data ends first, or has no such code.
  int read_symbol(const JHUFF_TBL& table) {
    // The codes of each length are consecutive, and follow the shorter ones.
    int code = 0;
    int first_code = 0;
    int first_index = 0;
    for (int length = 1; length <= 16 && position_ < 8 * bytes_.size(); ++length, ++position_) {
      code = code << 1 | (bytes_[position_ / 8] >> (7 - position_ % 8) & 1);
      if (code - first_code < table.bits[length]) {
        ++position_;
        return table.huffval[first_index + code - first_code];
      }
      first_index += table.bits[length];
      first_code = (first_code + table.bits[length]) << 1;
    }
    return -1;
  }

  bool skip_block(const ScanLayout::Block& block) {
    constexpr int end_of_block = 0;
    for (int coefficient = 0; coefficient < DCTSIZE2;) {
      const int symbol = read_symbol(coefficient == 0 ? block.dc : block.ac);
      if (symbol < 0) return false;
      if (coefficient > 0 && symbol == end_of_block) break;
      // The symbol's high four bits are a run of zeros, and its low four are the bit length of the next
      // value.
      coefficient += (symbol >> 4) + 1;
      position_ += symbol & 15;
      if (coefficient > DCTSIZE2) return false;
    }
    return position_ <= 8 * bytes_.size();
  }

  ByteSpan bytes_;
  std::size_t position_ = 0;
};

/// Removes one restart interval and its closing marker from `scan`. Returns its data without byte stuffing.
Bytes take_interval(ByteSpan& scan) {
  Bytes data;
  bool follows_ff = false;
  while (!scan.empty()) {
    const std::uint8_t byte = scan.front();
    scan = scan.subspan(1);
    if (follows_ff && byte != 0 && byte != 0xFF) break;
    if (byte != 0xFF) data.push_back(follows_ff ? 0xFF : byte);
    follows_ff = byte == 0xFF;
  }
  return data;
}

bool interval_is_only_padded(const ScanLayout& layout, ByteSpan data, std::int64_t mcus) {
  BitReader reader(data);
  for (std::int64_t i = 0; i < mcus; ++i) {
    if (!reader.skip_mcu(layout)) return false;
  }
  const auto only_zeros_follow = [&] {
    return std::ranges::all_of(reader.rest(), [](std::uint8_t byte) { return byte == 0; });
  };
  if (only_zeros_follow()) return true;
  if (!reader.is_at_fill()) return false;
  // Padding of one repeated byte can parse as MCUs by chance, so it is accepted first.
  if (std::ranges::count(reader.rest(), data.back()) == std::ssize(reader.rest())) return true;
  while (reader.skip_mcu(layout)) {
    if (reader.is_at_fill() && only_zeros_follow()) return false;
  }
  return true;
}

}  // namespace

ScanLayout::ScanLayout(jpeg_decompress_struct& codec) {
  if (codec.arith_code != FALSE || jpeg_has_multiple_scans(&codec) != FALSE) return;
  mcus = std::int64_t{codec.MCUs_per_row} * codec.MCU_rows_in_scan;
  restart_interval = codec.restart_interval > 0 ? codec.restart_interval : mcus;
  for (const int member : std::span(codec.MCU_membership, codec.blocks_in_MCU)) {
    const jpeg_component_info& component = *codec.cur_comp_info[member];
    blocks.push_back(
        {*codec.dc_huff_tbl_ptrs[component.dc_tbl_no], *codec.ac_huff_tbl_ptrs[component.ac_tbl_no]});
  }
}

bool is_only_padded(const ScanLayout& layout, ByteSpan scan) {
  for (std::int64_t left = layout.mcus; left > 0; left -= layout.restart_interval) {
    if (!interval_is_only_padded(layout, take_interval(scan), std::min(left, layout.restart_interval)))
      return false;
  }
  return !layout.blocks.empty();
}

}  // namespace pixmoor::jpeg
