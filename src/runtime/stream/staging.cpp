#include "runtime/stream/staging.h"

#include <algorithm>
#include <cstring>

#include "base/integer_math.h"
#include "base/parallel.h"
#include "runtime/memory/host_cache.h"

namespace pixmoor::runtime {

void copy_host_rows(HostRows source, HostRows target, std::size_t row_bytes, std::size_t rows) {
  constexpr std::size_t bytes_per_task = std::size_t{512} << 10;
  const std::size_t total = row_bytes * rows;
  parallel_for(static_cast<int>(divide_up(total, bytes_per_task)), [&](int task) {
    std::size_t at = task * bytes_per_task;
    const std::size_t end = std::min(total, at + bytes_per_task);
    while (at < end) {
      const std::size_t row = at / row_bytes;
      const std::size_t column = at % row_bytes;
      const std::size_t bytes = std::min(row_bytes - column, end - at);
      std::memcpy(target.data + row * target.pitch + column, source.data + row * source.pitch + column,
                  bytes);
      at += bytes;
    }
  });
}

// Cuts a transfer into rectangles that fit a page.
template <class Move>
void Staging::in_pieces(HostRows host, backend::Rows device, std::size_t row_bytes, std::size_t rows,
                        const Move& move) {
  const std::size_t rows_per_piece = std::max<std::size_t>(1, page_bytes / row_bytes);
  for (std::size_t row = 0; row < rows; row += rows_per_piece) {
    for (std::size_t column = 0; column < row_bytes; column += page_bytes) {
      move(HostRows{host.data + row * host.pitch + column, host.pitch},
           backend::Rows{device.memory, device.offset + row * device.pitch + column, device.pitch},
           std::min(page_bytes, row_bytes - column), std::min(rows_per_piece, rows - row));
    }
  }
}

void Staging::upload(HostRows source, const backend::Rows& target, std::size_t row_bytes, std::size_t rows) {
  in_pieces(source, target, row_bytes, rows,
            [&](HostRows host, const backend::Rows& device, std::size_t width, std::size_t height) {
              const backend::Rows pinned = reserve(width, height);
              copy_host_rows(host, host_rows(pinned), width, height);
              timeline_.enqueue([&](backend::Queue& queue) { queue.copy(pinned, device, width, height); });
            });
}

void Staging::download(const backend::Rows& source, HostRows target, std::size_t row_bytes, std::size_t rows,
                       const std::shared_ptr<const void>& owner) {
  in_pieces(target, source, row_bytes, rows,
            [&](HostRows host, const backend::Rows& device, std::size_t width, std::size_t height) {
              const backend::Rows pinned = reserve(width, height);
              timeline_.enqueue([&](backend::Queue& queue) { queue.copy(device, pinned, width, height); });
              busy_.back().downloads.push_back({host_rows(pinned), host, width, height, owner});
            });
}

void Staging::finish() {
  const auto end = timeline_.mark();
  if (!busy_.empty() && !busy_.back().done) busy_.back().done = end;
  while (!busy_.empty()) recycle_oldest();
  end->wait();
}

backend::Rows Staging::reserve(std::size_t row_bytes, std::size_t rows) {
  const std::size_t bytes = round_up(row_bytes * rows, backend::max_cache_atom);
  if (busy_.empty() || busy_.back().done || busy_.back().used + bytes > page_bytes) start_page();
  Page& page = busy_.back();
  page.used += bytes;
  return {page.memory.get(), page.used - bytes, row_bytes};
}

void Staging::start_page() {
  if (!busy_.empty() && !busy_.back().done) busy_.back().done = timeline_.mark();
  if (idle_.empty() && !busy_.empty()) {
    if (busy_.front().done->reached()) {
      recycle_oldest();
    } else if (busy_.size() == max_pages) {
      ++host_waits_;
      recycle_oldest();
    }
  }
  if (idle_.empty()) idle_.push_back(context_.allocate(page_bytes, backend::MemoryKind::staging));
  busy_.emplace_back().memory = std::move(idle_.back());
  idle_.pop_back();
}

void Staging::recycle_oldest() {
  Page& page = busy_.front();
  page.done->wait();
  for (const PendingDownload& pending : page.downloads) {
    const auto offset = static_cast<std::size_t>(pending.source.data - page.memory->host);
    backend::invalidate_host_cache({page.memory.get(), offset, pending.row_bytes * pending.rows});
    copy_host_rows(pending.source, pending.target, pending.row_bytes, pending.rows);
  }
  idle_.push_back(std::move(page.memory));
  busy_.pop_front();
}

}  // namespace pixmoor::runtime
