// JPEG encoding on a device, with 4:2:0 subsampling and the standard tables. Each block is Huffman-coded
// twice: first to count its bits, and after a prefix sum to write them in their place. The host only stuffs
// bytes.
#include "io/image/jpeg/device_encoder.h"

#include "base/parallel.h"
#include "io/image/jpeg/baseline_scan.h"
#include "io/image/jpeg/device_encoder.launch.h"
#include "io/image/jpeg/libjpeg.h"
#include "io/image/jpeg/prefix_sums.launch.h"

namespace pixmoor::jpeg {
namespace {

using kernels::EncodingTables;

std::array<EncodingTables, 2> tables_for(int quality) {
  Encoder codec;
  codec.trap.run([&] { set_up(codec, 3, quality); });
  std::array<EncodingTables, 2> tables{};
  for (const int t : {0, 1}) {
    for (int i = 0; i < DCTSIZE2; ++i)
      tables[t].quantiser[i] = codec.quant_tbl_ptrs[t]->quantval[kernels::natural_index(i)];
    for (const HuffmanCode& code : codes_of(*codec.dc_huff_tbl_ptrs[t]))
      tables[t].dc_codes[code.symbol] = code.bits << 5 | code.length;
    for (const HuffmanCode& code : codes_of(*codec.ac_huff_tbl_ptrs[t]))
      tables[t].ac_codes[code.symbol] = code.bits << 5 | code.length;
  }
  return tables;
}

Buffer<std::int16_t> transform(Stream& stream, const DeviceArray& rows, const kernels::BlockLayout& blocks,
                               const Buffer<EncodingTables>& tables) {
  const std::size_t samples = std::size_t{64} * kernels::block_count(blocks);
  const Buffer<std::int16_t> coefficients(stream, samples);
  const Buffer<std::uint8_t> planes(stream, samples);
  launch_over(stream, 8 * blocks.mcu_columns, 8 * blocks.mcu_rows,
              kernels::PixelsToPlanes{rows, planes, blocks, element_pitch(rows)});
  launch_along(stream, kernels::block_count(blocks),
               kernels::ForwardDct{Buffer<std::uint32_t>(planes), tables,
                                   Buffer<kernels::uint4>(coefficients), blocks});
  return coefficients;
}

/// Fills the last byte with ones, and puts a 0 after each FF, so that it is not taken for a marker.
Bytes stuffed(std::uint8_t* first, int bits) {
  const std::span data(first, divide_up(bits, 8));
  if (bits % 8 != 0) data.back() |= 0xFF >> bits % 8;
  Bytes bytes;
  bytes.reserve(data.size() + data.size() / 32);
  for (std::size_t at = 0, end = 0; at < data.size(); at = end) {
    end = std::min(as_text(data).find('\xFF', at), data.size() - 1) + 1;
    bytes.insert(bytes.end(), first + at, first + end);
    if (bytes.back() == 0xFF) bytes.push_back(0);
  }
  return bytes;
}

}  // namespace

std::vector<StripEncoder::Strip> encode_on_device(Stream& stream, const DeviceArray& rows, int quality) {
  if (rows.shape().empty()) return {};
  const kernels::BlockLayout blocks = block_layout(rows.shape(), 2, 2);
  const int count = kernels::block_count(blocks);
  const int strip_blocks = StripEncoder::strip_rows / 16 * blocks.mcu_columns * blocks.mcu_blocks;
  const int strip_count = divide_up(count, strip_blocks);
  const Buffer<EncodingTables> tables(stream, tables_for(quality));
  const Buffer<std::int16_t> coefficients = transform(stream, rows, blocks, tables);
  const Buffer<int> offsets(stream, count);
  const auto code_blocks = [&](int writes_bits, const Buffer<int>& first_words,
                               const Buffer<std::uint32_t>& words) {
    launch_along(stream, count,
                 kernels::EncodeHuffman{writes_bits, coefficients, Buffer<kernels::uint4>(coefficients),
                                        tables, first_words, offsets, words, blocks, strip_blocks});
  };
  code_blocks(0, {}, {});
  const Buffer<int> totals(stream, strip_count);
  launch(stream, {strip_count, 1}, kernels::PrefixSums{offsets, totals, strip_blocks, count});

  const std::vector<int> bits = totals.read(stream);
  std::vector<int> first_words{0};
  for (const int own : bits) first_words.push_back(first_words.back() + divide_up(own, 32));
  const Buffer<std::uint32_t> words(stream, first_words.back());
  words.clear(stream);
  code_blocks(1, Buffer<int>(stream, first_words), words);

  const Image coded(
      {1024, divide_up(first_words.back(), 256)});  // unlike a vector's, its memory is not zeroed
  download_bytes(stream, words.bytes(), coded.row(0), std::make_shared<Image>(coded));
  stream.synchronize();
  std::vector<StripEncoder::Strip> strips(strip_count);
  parallel_for(strip_count, [&](int i) {
    strips[i].bytes = stuffed(coded.row(0) + std::size_t{4} * first_words[i], bits[i]);
  });
  return strips;
}

}  // namespace pixmoor::jpeg
