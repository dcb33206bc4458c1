// Seams and local warps for video, found again for each frame from those of the last:
//   1. Each overlap is sampled from both cameras, bent as it was last shown.
//   2. Its seam is the cheapest path along it, by dynamic programming (Efros and Freeman, "Image quilting",
//      SIGGRAPH 2001). A cell costs what the cameras differ by round it, plus any motion nearby, plus a
//      price for having moved.
//   3. Dense optical flow finds what the bend has left. It is read along the seam only, as for photos, and
//      corrects the shift of each column. The rest of the overlap takes a smoother form of that shift, so
//      that straight lines stay straight and a seam can move with little change to the picture.
//   4. The rig's mesh is computed again, with each camera moved by its share of the shift.
#include "video/seams/moving_seams.h"

#include "base/parallel.h"
#include "video/seams/moving_seams.launch.h"

namespace pixmoor {
namespace {

using kernels::SeamStrip;

static_assert(kernels::SweepSeams::group_width == kernels::most_strip_cells);

/// As the kernels sweep_seams and trace_seams.
void cheapest_path(const SeamStrip& strip, const float* costs, std::uint8_t* origins, int* path) {
  std::array<std::array<float, kernels::most_strip_cells>, 2> totals{};
  for (int x = 0; x < strip.columns; ++x) {
    for (int y = 0; y < strip.rows; ++y) {
      float least = INFINITY;
      for (int row = std::max(y - kernels::steepest_seam, 0);
           row <= std::min(y + kernels::steepest_seam, strip.rows - 1); ++row) {
        const float total = totals[x % 2][row] + kernels::cost_of_step(costs[x * strip.rows + y], row - y);
        if (total < least) origins[x * strip.rows + y] = static_cast<std::uint8_t>(row);
        least = std::min(least, total);
      }
      totals[(x + 1) % 2][y] = least;
    }
  }
  const std::span last = std::span(totals[strip.columns % 2]).first(strip.rows);
  int row = static_cast<int>(std::ranges::min_element(last) - last.begin());
  for (int x = strip.columns - 1; x >= 0; --x) {
    path[x] = row;
    row = origins[x * strip.rows + row];
  }
}

}  // namespace

MovingSeams::MovingSeams(Stream& stream, SeamStrips plan)
    : plan_(std::move(plan)),
      strips_(stream, plan_.strips),
      fixed_costs_(stream, plan_.fixed_costs),
      first_state_(stream, plan_.first_state),
      state_(stream, plan_.first_state),
      next_state_(stream, state_.size()),
      cells_(stream, fixed_costs_.size()),
      costs_(stream, fixed_costs_.size()),
      origins_(stream, fixed_costs_.size()),
      last_totals_(stream, plan_.strips.size() * kernels::most_strip_cells),
      path_(stream, state_.size()),
      atlas_(stream, {plan_.atlas_width, plan_.atlas_height, 4}),
      flows_{{stream, {plan_.atlas_width, plan_.atlas_height, 2, ElementType::f32}},
             {stream, {plan_.atlas_width, plan_.atlas_height, 1, ElementType::f32}}} {
  cells_.clear(stream);
  std::vector<FlowPair> pairs;
  for (const SeamStrip& strip : plan_.strips) {
    const auto part = [&](const DeviceArray& all, int side) {
      return all.region(0, strip.first_row + side * 2 * strip.rows, 2 * strip.columns, 2 * strip.rows);
    };
    pairs.push_back({part(atlas_, 0), part(atlas_, 1)});
    results_.push_back({part(flows_.vectors, 0), part(flows_.confidence, 0)});
  }
  for (const auto side : {&FlowPair::from, &FlowPair::to}) {
    for (const FlowPair& pair : pairs) pictures_.push_back({pair.*side, {}});
  }
  // Shifts are smoothed along the seam, so the flow needs no smoothing of its own.
  batch_.emplace(stream, pairs, FlowOptions{.finest_level = 0, .smoothness = 0});
}

void MovingSeams::restart(Stream& stream, const RigFrames& frames, const RigMap& map,
                          const Buffer<kernels::float4>& exposures) const {
  constexpr int rounds = 10;
  copy_bytes(stream, first_state_.bytes(), state_.bytes());
  for (int round = 0; round < rounds; ++round) {
    sample(stream, frames, map, exposures);
    follow(stream, 1);
  }
}

void MovingSeams::update(Stream& stream, const RigFrames& frames, const RigMap& map,
                         const Buffer<kernels::float4>& exposures) const {
  sample(stream, frames, map, exposures);
  follow(stream, 0);
  bend(stream, map);
}

void MovingSeams::sample(Stream& stream, const RigFrames& frames, const RigMap& map,
                         const Buffer<kernels::float4>& exposures) const {
  if (!is_cpu(stream)) {
    launch_over(
        stream, plan_.atlas_width, 4 * std::ranges::max(plan_.strips, {}, &SeamStrip::rows).rows, count(),
        kernels::SampleStrips{frames.bytes, frames.views, map.device_cameras, map.seams, map.displacements,
                              exposures, strips_, state_, atlas_, count(), plan_.atlas_width});
    return;
  }
  const Image atlas = on_cpu(stream, atlas_);
  const auto host = [&](const auto& buffer) { return buffer.on_cpu(stream).data(); };
  for (int which = 0; which < count(); ++which) {
    const SeamStrip& strip = plan_.strips[which];
    parallel_for(4 * strip.rows, [&, bytes = host(frames.bytes), views = host(frames.views),
                                  cameras = host(map.device_cameras), fields = host(map.seams),
                                  nodes = host(map.displacements), gains = host(exposures),
                                  state = host(state_)](int y) {
      for (int x = 0; x < 2 * strip.columns; ++x) {
        atlas.row<std::uint32_t>(strip.first_row + y)[x] = kernels::strip_pixel(
            bytes, views, cameras, fields, nodes, gains, plan_.strips.data(), count(), state, which, x, y);
      }
    });
  }
}

void MovingSeams::follow(Stream& stream, int is_first) const {
  solve_flow(stream, batch_.value(), pictures_, results_);
  if (is_cpu(stream)) {
    follow_on_cpu(stream, is_first);
  } else {
    const int pitch = plan_.atlas_width;
    const int rows = std::ranges::max(plan_.strips, {}, &SeamStrip::rows).rows;
    launch_over(stream, rows, pitch / 2, count(),
                kernels::CompareStrips{atlas_, strips_, cells_, pitch, is_first});
    launch_over(stream, rows, pitch / 2, count(),
                kernels::PriceCells{cells_, fixed_costs_, strips_, state_, costs_, is_first});
    launch(stream, {1, 1, count()}, kernels::SweepSeams{costs_, strips_, origins_, last_totals_});
    launch_over(stream, count(), 1, kernels::TraceSeams{origins_, last_totals_, strips_, path_, count()});
    launch_over(stream, pitch / 2, 1, count(),
                kernels::FollowShifts{strips_, state_, path_, cells_, flows_.vectors, flows_.confidence,
                                      next_state_, pitch, is_first});
    launch_over(stream, pitch / 2, 1, count(), kernels::LimitShifts{strips_, next_state_, state_});
  }
}

void MovingSeams::follow_on_cpu(Stream& stream, int is_first) const {
  const int pitch = plan_.atlas_width;
  const auto* atlas = on_cpu(stream, atlas_).row<std::uint32_t>(0);
  const float* flows = on_cpu(stream, flows_.vectors).row<float>(0);
  const float* confidences = on_cpu(stream, flows_.confidence).row<float>(0);
  kernels::SeamColumn* state = state_.on_cpu(stream).data();
  kernels::SeamCell* cells = cells_.on_cpu(stream).data();
  float* costs = costs_.on_cpu(stream).data();
  int* path = path_.on_cpu(stream).data();
  const std::span origins = origins_.on_cpu(stream);
  const std::span next = next_state_.on_cpu(stream);
  parallel_for(count(), [&](int which) {
    const SeamStrip& strip = plan_.strips[which];
    const auto for_each_cell = [&](const auto& use) {
      parallel_strips(strip.columns, 16, [&](int begin, int end) {
        for (int x = begin; x < end; ++x) {
          for (int y = 0; y < strip.rows; ++y) use(x, y, strip.first_cell + x * strip.rows + y);
        }
      });
    };
    for_each_cell([&](int x, int y, int at) {
      cells[at] = kernels::compared_cell(atlas, pitch, strip, cells[at], x, y, is_first);
    });
    for_each_cell([&](int x, int y, int at) {
      costs[at] = plan_.fixed_costs[at] + kernels::seam_cost(cells, strip, x, y) +
                  kernels::price_of_moving(state[strip.first_column + x], y, is_first);
    });
    cheapest_path(strip, costs + strip.first_cell, &origins[strip.first_cell], path + strip.first_column);
    for (int x = 0; x < strip.columns; ++x)
      next[strip.first_column + x] =
          kernels::followed_column(strip, state, path, cells, flows, confidences, pitch, x, is_first);
    for (int x = 0; x < strip.columns; ++x)
      state[strip.first_column + x] = kernels::gentle_column(strip, next.data(), x);
  });
}

void MovingSeams::bend(Stream& stream, const RigMap& map) const {
  using kernels::RigLayer;
  if (map.layers.empty()) return;
  const int cameras = static_cast<int>(map.device_cameras.size());
  if (!is_cpu(stream)) {
    launch_over(stream, std::ranges::max(map.layers, {}, &RigLayer::nodes_across).nodes_across,
                std::ranges::max(map.layers, {}, &RigLayer::nodes_down).nodes_down,
                static_cast<int>(map.layers.size()),
                kernels::BendRig{map.device_cameras, map.device_layers, map.seams, map.displacements,
                                 map.lines, strips_, state_, map.nodes, cameras, count()});
    return;
  }
  const auto host = [&](const auto& buffer) { return buffer.on_cpu(stream).data(); };
  map.fill_nodes(
      stream, [&, all = host(map.device_cameras), seams = host(map.seams), offsets = host(map.displacements),
               state = host(state_)](int camera, kernels::float4 column, kernels::float4 row) {
        return kernels::make_moving_node(all, cameras, seams, offsets, plan_.strips.data(), count(), state,
                                         camera, column, row);
      });
}

}  // namespace pixmoor
