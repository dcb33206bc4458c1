#include "stitch/parallax/cell_comparison.h"

#include "imgproc/arguments.h"
#include "stitch/parallax/cell_comparison.launch.h"

namespace pixmoor {

void compare_cells(Stream& stream, const FlowPair& pair, const Flow& flow,
                   const Buffer<kernels::ComparedCell>& cells) {
  const int width = pair.from.width();
  const int height = pair.from.height();
  const int columns = width / kernels::cell_side;
  const bool has_flow = !is_absent(flow.vectors);
  const int vectors_pitch = has_flow ? element_pitch(flow.vectors) : 0;
  const int confidence_pitch = has_flow ? element_pitch(flow.confidence) : 0;
  if (!is_cpu(stream)) {
    launch_over(stream, columns, height / kernels::cell_side,
                kernels::CompareCells{pair.from, pair.to, has_flow ? flow.vectors : pair.from,
                                      has_flow ? flow.confidence : pair.from, cells, width, height,
                                      vectors_pitch, confidence_pitch});
    return;
  }
  compare_cells_cpu({on_cpu(stream, pair.from), on_cpu(stream, pair.to), on_cpu(stream, flow.vectors),
                     on_cpu(stream, flow.confidence), cells.on_cpu(stream).data()});
}

}  // namespace pixmoor
