// Coarse motion by block matching of envelopes, from the probe downwards. Each block is sought, along and
// across the lines, near where the blocks above predict it (Zahiri-Azar and Salcudean, "Motion estimation in
// ultrasound images using time domain cross correlation with prior estimates", IEEE TBME, 2006), so the
// displacement may grow without limit. An envelope has no carrier whose wrong cycle could match, and it bears
// more strain than RF does.
#include "base/integer_math.h"
#include "base/parallel.h"
#include "imgproc/rows.h"
#include "medical/elastography/blocks.launch.h"
#include "medical/elastography/blocks.shared.h"
#include "medical/elastography/motion.h"

namespace pixmoor {
namespace {

using kernels::block_length;
using kernels::BlockMatch;
using kernels::Blocks;

Blocks blocks_of(const kernels::RfShape& shape, int window, int search) {
  Blocks blocks{};
  blocks.cell_samples = std::max(window / 32, 2);
  // A beam spans many lines of a dense frame, and a block needs several beams to be told from another.
  blocks.cell_lines = std::max(shape.lines / 160, 1);
  blocks.cells = {divide_up(shape.samples, blocks.cell_samples), shape.lines / blocks.cell_lines,
                  shape.channels};
  blocks.depths = std::max(blocks.cells.samples - block_length, 0) / kernels::block_step + 1;
  blocks.bands = divide_up(blocks.cells.lines, kernels::band_step);
  blocks.wide_axial_radius = divide_up(search, blocks.cell_samples);
  return blocks;
}

Buffer<float> reduce_envelope(Stream& stream, const Echoes& echoes, const Blocks& blocks) {
  const int width = blocks.cells.samples;
  const int height = blocks.cells.lines * blocks.cells.channels;
  Buffer<float> cells(stream, std::size_t{1} * width * height);
  if (!is_cpu(stream)) {
    launch_over(stream, width, height, kernels::ReduceEnvelope{echoes.envelope, cells, echoes.shape, blocks});
    return cells;
  }
  parallel_for(
      height, [&, envelope = echoes.envelope.on_cpu(stream).data(), reduced = cells.on_cpu(stream)](int row) {
        for (int x = 0; x < width; ++x)
          reduced[row * width + x] = kernels::reduced_envelope(envelope, echoes.shape, blocks, row, x);
      });
  return cells;
}

BlockMatch match_on_cpu(const float* before, const float* after, const Blocks& blocks,
                        const kernels::BlockSearch& search, int channel) {
  const int count = search.lines * block_length;
  rows::Row pattern(count);
  float sum = 0;
  float squares = 0;
  for (int i = 0; i < count; ++i) {
    pattern[i] = kernels::block_element(before, blocks, search, channel, i);
    sum += pattern[i];
    squares += pattern[i] * pattern[i];
  }
  // The area that the search covers, with the summed-area tables of its values and of their squares.
  const int products_count = round_up(search.axial_count, 16);
  const int width = block_length + products_count;
  const int height = search.lines + search.lateral_count - 1;
  rows::Row area(width * height);
  std::vector<std::array<double, 2>> totals((width + 1) * (height + 1));
  for (int y = 0; y < height; ++y) {
    std::array<double, 2> of_row{};
    for (int x = 0; x < width; ++x) {
      const double value = area[y * width + x] =
          kernels::envelope_at(after, blocks, channel, search.first_line + search.least_lateral + y,
                               search.top + search.least_axial + x);
      of_row = {of_row[0] + value, of_row[1] + value * value};
      const std::array<double, 2>& above = totals[y * (width + 1) + x + 1];
      totals[(y + 1) * (width + 1) + x + 1] = {above[0] + of_row[0], above[1] + of_row[1]};
    }
  }
  rows::Row scores;
  rows::Row products(products_count);
  std::vector<const float*> terms(count);
  int best = 0;
  for (int y = 0; y < search.lateral_count; ++y) {
    for (int i = 0; i < count; ++i) terms[i] = &area[(y + i / block_length) * width + i % block_length];
    rows::weigh(terms, pattern.data(), products.data(), products_count);
    for (int x = 0; x < search.axial_count; ++x) {
      const auto* top = &totals[y * (width + 1) + x];
      const auto* bottom = top + search.lines * (width + 1);
      const auto total = [&](int i) {
        return static_cast<float>(bottom[block_length][i] - bottom[0][i] - top[block_length][i] + top[0][i]);
      };
      scores.push_back(
          kernels::zncc_from_sums(static_cast<float>(count), sum, total(0), squares, total(1), products[x]));
      best = std::max(best, kernels::rank_of_shift(search, y * search.axial_count + x, scores.back()));
    }
  }
  const int shift = best % 4096;
  const auto beside = [&](int axial, int lateral) {
    return scores[kernels::shift_beside(search, shift, axial, lateral)];
  };
  return kernels::accept_match(search, shift, scores[shift],
                               {beside(-1, 0), beside(1, 0), beside(0, -1), beside(0, 1)});
}

}  // namespace

MotionField track_blocks(Stream& stream, const Echoes& before, const Echoes& after, int window, int search) {
  const Blocks blocks = blocks_of(before.shape, window, search);
  const Buffer<float> first = reduce_envelope(stream, before, blocks);
  const Buffer<float> second = reduce_envelope(stream, after, blocks);
  const int row = blocks.bands * blocks.cells.channels;
  const int count = row * blocks.depths;
  const Buffer<BlockMatch> matches(stream, count);
  const auto match_row = [&](int depth, int direction) {
    const Buffer<BlockMatch> previous = matches.slice((depth - direction) * row, direction != 0 ? row : 0);
    if (!is_cpu(stream)) {
      launch(stream, {blocks.bands, blocks.cells.channels},
             kernels::MatchBlocks{first, second, previous, matches.slice(depth * row, row), blocks, depth,
                                  direction});
      return;
    }
    BlockMatch* found = &matches.on_cpu(stream)[depth * row];
    parallel_for(row, [&, a = first.on_cpu(stream).data(), b = second.on_cpu(stream).data()](int i) {
      const int channel = i / blocks.bands;
      const BlockMatch matched = match_on_cpu(
          a, b, blocks,
          kernels::plan_search(found - direction * row, blocks, channel, i % blocks.bands, depth, direction),
          channel);
      found[i] = direction < 0 ? kernels::better_match(found[i], matched) : matched;
    });
  };
  for (int depth = 0; depth < blocks.depths; ++depth) match_row(depth, std::min(depth, 1));
  // Reverberation hides the tissue next to the probe, which is easier to follow from below.
  for (int depth = blocks.depths - 2; depth >= 0; --depth) match_row(depth, -1);
  const auto centre = [](int cells, int cell_size) {
    return 0.5F * static_cast<float>(cells * cell_size - 1);
  };
  MotionField field{{blocks.depths, blocks.bands, centre(block_length, blocks.cell_samples),
                     static_cast<float>(kernels::block_step * blocks.cell_samples),
                     centre(kernels::band_step, blocks.cell_lines),
                     static_cast<float>(kernels::band_step * blocks.cell_lines)},
                    Buffer<kernels::Motion>(stream, count)};
  if (!is_cpu(stream)) {
    launch_along(stream, count, kernels::GatherBlocks{matches, field.nodes, blocks, count});
    return field;
  }
  const std::span nodes = field.nodes.on_cpu(stream);
  const BlockMatch* found = matches.on_cpu(stream).data();
  for (int i = 0; i < count; ++i) nodes[i] = kernels::motion_of_blocks(found, blocks, i);
  return field;
}

}  // namespace pixmoor
