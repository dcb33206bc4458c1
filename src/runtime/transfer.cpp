// Every copy to and from a device passes here, and is counted here.
#include "pixmoor/device_array.h"
#include "runtime/buffer.h"
#include "runtime/shape.h"
#include "runtime/state.h"

namespace pixmoor {
namespace {

using runtime::Access;
using runtime::HostRows;

struct DeviceRows {
  DeviceBytes bytes;
  std::size_t pitch;
  std::size_t row_bytes;
  std::size_t rows;
};

DeviceRows rows_of(const DeviceArray& array) {
  return {bytes_of(array), array.pitch(), array.shape().row_bytes(),
          static_cast<std::size_t>(array.height())};
}

DeviceRows rows_of(const DeviceBytes& bytes) { return {bytes, bytes.size, bytes.size, 1}; }

backend::Rows use(Stream& stream, const DeviceRows& rows, bool writes) {
  const backend::Range range = Access::state(stream).use(rows.bytes, writes);
  return {range.memory, range.offset, rows.pitch};
}

void upload_rows(Stream& stream, HostRows source, const DeviceRows& target) {
  if (target.bytes.size == 0) return;
  const backend::Rows device = use(stream, target, true);
  runtime::StreamState& state = Access::state(stream);
  state.device_state.to_device_bytes += target.row_bytes * target.rows;
  if (is_cpu(stream)) {
    runtime::copy_host_rows(source, runtime::host_rows(device), target.row_bytes, target.rows);
  } else {
    state.staging.upload(source, device, target.row_bytes, target.rows);
  }
}

void download_rows(Stream& stream, const DeviceRows& source, HostRows target,
                   const std::shared_ptr<const void>& owner) {
  if (source.bytes.size == 0) return;
  const backend::Rows device = use(stream, source, false);
  runtime::StreamState& state = Access::state(stream);
  state.device_state.to_host_bytes += source.row_bytes * source.rows;
  if (is_cpu(stream)) {
    runtime::copy_host_rows(runtime::host_rows(device), target, source.row_bytes, source.rows);
  } else {
    state.staging.download(device, target, source.row_bytes, source.rows, owner);
  }
}

}  // namespace

void upload(Stream& stream, const Image& source, const DeviceArray& target) {
  require_shape(target.shape(), source.shape(), "the upload's target");
  upload_rows(stream, {source.row<std::byte>(0), source.pitch()}, rows_of(target));
}

DeviceArray upload(Stream& stream, const Image& source, std::source_location where) {
  DeviceArray target(stream, source.shape(), 0, where);
  upload(stream, source, target);
  return target;
}

void download(Stream& stream, const DeviceArray& source, const Image& target) {
  require_shape(target.shape(), source.shape(), "the download's target");
  download_rows(stream, rows_of(source), {target.row<std::byte>(0), target.pitch()},
                std::make_shared<Image>(target));
}

Image to_host(Stream& stream, const DeviceArray& source, std::source_location where) {
  Image target(source.shape(), where);
  download(stream, source, target);
  stream.synchronize();
  return target;
}

void upload_bytes(Stream& stream, const void* source, const DeviceBytes& target) {
  upload_rows(stream, {static_cast<std::byte*>(const_cast<void*>(source)), target.size}, rows_of(target));
}

void download_bytes(Stream& stream, const DeviceBytes& source, void* target,
                    const std::shared_ptr<const void>& owner) {
  download_rows(stream, rows_of(source), {static_cast<std::byte*>(target), source.size}, owner);
}

void clear_bytes(Stream& stream, const DeviceBytes& target) {
  if (target.size == 0) return;
  const runtime::StreamState& state = Access::state(stream);
  const backend::Range range = state.use(target, true);
  state.timeline->enqueue([&](backend::Queue& queue) { queue.clear(range); });
}

}  // namespace pixmoor
