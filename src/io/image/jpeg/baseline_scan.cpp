#include "io/image/jpeg/baseline_scan.h"

#include <cstring>

#include "io/image/jpeg/libjpeg.h"

namespace pixmoor::jpeg {
namespace {

bool has_usual_form(const Decoder& codec, std::size_t file_bytes) {
  // libjpeg upsamples narrower pictures in another way. The upper limits keep indices within 31 bits.
  constexpr JDIMENSION least_width = 5;
  constexpr std::uint64_t most_pixels = 500'000'000;
  constexpr std::size_t most_bytes = 250'000'000;
  const std::uint64_t pixels = std::uint64_t{codec.image_width} * codec.image_height;
  if (codec.progressive_mode != FALSE || codec.arith_code != FALSE || codec.data_precision != 8 ||
      codec.Ss != 0 || codec.Se != DCTSIZE2 - 1 || codec.comps_in_scan != codec.num_components ||
      codec.image_width < least_width || pixels > most_pixels || file_bytes > most_bytes)
    return false;
  for (int i = 0; i < codec.num_components; ++i) {
    const jpeg_component_info& component = codec.comp_info[i];
    if (codec.cur_comp_info[i] != &component ||
        std::min(component.h_samp_factor, component.v_samp_factor) < 1 ||
        std::max(component.h_samp_factor, component.v_samp_factor) > (i == 0 ? 2 : 1) ||
        std::max({component.dc_tbl_no, component.ac_tbl_no, component.quant_tbl_no}) >= NUM_HUFF_TBLS)
      return false;
  }
  // A decoder finds its place in the MCU only because luma has other codes than chroma.
  return codec.jpeg_color_space == JCS_GRAYSCALE ||
         (codec.jpeg_color_space == JCS_YCbCr &&
          codec.comp_info[0].ac_tbl_no != codec.comp_info[1].ac_tbl_no);
}

int packed_symbol(const HuffmanCode& code, bool is_dc) {
  constexpr int sixteen_zeros = 0xF0;
  const int size = code.symbol & 15;
  const bool ends_block = !is_dc && size == 0 && code.symbol != sixteen_zeros;
  return kernels::pack_symbol(code.length + size, size,
                              ends_block ? kernels::end_of_block : code.symbol / 16 + 1);
}

std::optional<kernels::HuffmanLookup> add_lookup(const JHUFF_TBL* table, bool is_dc,
                                                 std::vector<std::uint16_t>& lookups) {
  constexpr int code_space = 1 << 16;
  constexpr int short_length = 10;
  if (table == nullptr) return std::nullopt;
  const std::vector<HuffmanCode> codes = codes_of(*table);
  const auto first_of = [](const HuffmanCode& code) { return code.bits << (16 - code.length); };
  const auto last_of = [](const HuffmanCode& code) { return ((code.bits + 1) << (16 - code.length)) - 1; };
  // No code may be all ones, since those pad the last byte.
  const auto is_invalid = [&](const HuffmanCode& code) {
    return code.bits + 1 >= 1 << code.length || (is_dc && code.symbol > 15);
  };
  if (std::ranges::any_of(codes, is_invalid)) return std::nullopt;
  const auto long_code = std::ranges::upper_bound(codes, short_length, {}, &HuffmanCode::length);
  const kernels::HuffmanLookup lookup{static_cast<int>(lookups.size()),
                                      long_code == codes.end() ? code_space : first_of(*long_code)};
  lookups.resize(kernels::lookup_index(lookup, code_space - 1) + 1,
                 kernels::pack_symbol(16, 0, kernels::invalid_code));
  for (const HuffmanCode& code : codes) {
    std::fill(lookups.begin() + kernels::lookup_index(lookup, first_of(code)),
              lookups.begin() + kernels::lookup_index(lookup, last_of(code)) + 1, packed_symbol(code, is_dc));
  }
  return lookup;
}

bool add_tables(const Decoder& codec, const jpeg_component_info& component, BaselineScan& scan) {
  const auto dc = add_lookup(codec.dc_huff_tbl_ptrs[component.dc_tbl_no], true, scan.lookups);
  const auto ac = add_lookup(codec.ac_huff_tbl_ptrs[component.ac_tbl_no], false, scan.lookups);
  const JQUANT_TBL* quantiser = codec.quant_tbl_ptrs[component.quant_tbl_no];
  if (!dc || !ac || quantiser == nullptr) return false;
  kernels::ComponentTables& tables = scan.tables.emplace_back(kernels::ComponentTables{*dc, *ac, {}});
  for (int i = 0; i < DCTSIZE2; ++i) tables.quantiser[i] = quantiser->quantval[kernels::natural_index(i)];
  return true;
}

std::size_t find_ff(ByteSpan bytes, std::size_t from) { return as_text(bytes).find('\xFF', from); }

/// The data of each restart interval, still stuffed. Empty unless the markers count up and the image then
/// ends.
std::vector<ByteSpan> split_at_markers(ByteSpan scan) {
  std::vector<ByteSpan> intervals;
  std::size_t begin = 0;
  for (std::size_t at = find_ff(scan, 0); at < scan.size(); at = find_ff(scan, at)) {
    const std::size_t code = as_text(scan).find_first_not_of('\xFF', at);
    if (code >= scan.size()) break;
    if (code != at + 1 || scan[code] != 0) {
      if (at == begin || (scan[code] != JPEG_EOI && scan[code] != JPEG_RST0 + intervals.size() % 8)) break;
      intervals.push_back(scan.subspan(begin, at - begin));
      if (scan[code] == JPEG_EOI) return intervals;
      begin = code + 1;
    }
    at = code + 1;
  }
  return {};
}

/// Copies the data without the 0 that follows each FF, and returns its length. `target` may overlap it, if
/// it begins earlier.
std::size_t unstuff(ByteSpan data, std::uint8_t* target) {
  std::size_t length = 0;
  for (std::size_t at = 0; at < data.size();) {
    const std::size_t count = std::min(find_ff(data, at), data.size() - 1) + 1 - at;
    std::memmove(target + length, &data[at], count);
    length += count;
    at += count + 1;
  }
  return length;
}

void take_intervals(Bytes& file, std::span<const ByteSpan> intervals, int interval_blocks,
                    BaselineScan& scan) {
  // A decoder that starts in the wrong place needs a few MCUs to find the right one.
  constexpr std::int64_t mcus_per_subsequence = 4;
  const int blocks = kernels::block_count(scan.blocks);
  const auto usual_bits = static_cast<int>(std::clamp<std::int64_t>(
      mcus_per_subsequence * 8 * std::ssize(file) * scan.blocks.mcu_blocks / blocks, 1024, 16384));
  int begin = 0;
  int first_block = 0;
  for (const ByteSpan interval : intervals) {
    const int bits = 8 * static_cast<int>(unstuff(interval, &file[begin / 8]));
    const int count = divide_up(bits, usual_bits);
    const int first = static_cast<int>(scan.subsequences.size());
    const auto boundary = [&](std::int64_t i) { return begin + static_cast<int>(i * bits / count); };
    for (int i = 0; i < count; ++i)
      scan.subsequences.push_back({boundary(i), boundary(i + 1), first, first_block, 0});
    first_block = scan.subsequences.back().end_block = std::min(first_block + interval_blocks, blocks);
    begin += bits;
  }
  constexpr int spare_words = 4;  // a decoder reads ahead
  file.resize(static_cast<std::size_t>(divide_up(begin, 32) + spare_words) * 4);
  scan.bits = std::move(file);
}

}  // namespace

std::optional<BaselineScan> take_baseline_scan(Bytes& file) try {
  Decoder codec;
  BaselineScan scan;
  scan.tags = read_header(codec, file);
  if (!has_usual_form(codec, file.size())) return std::nullopt;
  for (const jpeg_component_info& component : std::span(codec.comp_info, codec.num_components)) {
    if (!add_tables(codec, component, scan)) return std::nullopt;
  }
  scan.shape = {static_cast<int>(codec.image_width), static_cast<int>(codec.image_height),
                codec.num_components};
  // The MCU of a single component is one block, whatever its sampling factors.
  scan.blocks = codec.num_components == 1 ? block_layout(scan.shape, 1, 1)
                                          : block_layout(scan.shape, codec.comp_info[0].h_samp_factor,
                                                         codec.comp_info[0].v_samp_factor);
  const int blocks = kernels::block_count(scan.blocks);
  const int interval_blocks =
      codec.restart_interval > 0 ? static_cast<int>(codec.restart_interval) * scan.blocks.mcu_blocks : blocks;
  const ByteSpan data = ByteSpan(file).last(std::min(file.size(), codec.src->bytes_in_buffer));
  const std::vector<ByteSpan> intervals = split_at_markers(data);
  constexpr std::size_t most_intervals =
      2'000'000;  // with the subsequences, they must fit one row of a launch
  // A block takes two bits or more, so a small file cannot make the device allocate much.
  if (std::ssize(intervals) != divide_up(blocks, interval_blocks) || intervals.size() > most_intervals ||
      4 * std::ssize(data) < blocks)
    return std::nullopt;
  take_intervals(file, intervals, interval_blocks, scan);
  return scan;
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace pixmoor::jpeg
