#include "backends/copy_rows.h"

#include <algorithm>

#include "backends/copy_rows.launch.h"
#include "backends/driver_support.h"

namespace pixmoor::backend {

void copy_by_kernel(Commands& commands, const Rows& source, const Rows& target, std::size_t row_bytes,
                    std::size_t rows) {
  // Pieces whose offsets fit the kernel's 32 bits.
  constexpr std::size_t max_span = std::size_t{1} << 29;
  constexpr int bytes_per_group = 4 * kernels::CopyRows::group_width;
  const std::size_t rows_per_piece =
      std::clamp<std::size_t>(max_span / std::max(source.pitch, target.pitch), 1, max_groups);
  for (std::size_t row = 0; row < rows; row += rows_per_piece) {
    for (std::size_t column = 0; column < row_bytes; column += max_span) {
      const auto piece = [&](const Rows& all) {
        return Rows{all.memory, all.offset + row * all.pitch + column, all.pitch};
      };
      const auto bounded = [&](std::size_t bytes) { return static_cast<int>(std::min(bytes, max_span)); };
      const std::array values{bounded(row_bytes - column), bounded(source.pitch), bounded(target.pitch)};
      const int height = static_cast<int>(std::min(rows_per_piece, rows - row));
      commands.launch({kernels::CopyRows::code(),
                       {std::min(divide_up(values[0], bytes_per_group), 1024), height},
                       uses_of_copy(piece(source), piece(target), values[0], height),
                       {},
                       std::as_bytes(std::span(values))});
    }
  }
}

}  // namespace pixmoor::backend
