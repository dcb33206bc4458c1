#include "runtime/jpeg_engine.h"

#include "runtime/backend_interop.h"
#include "runtime/state.h"

namespace pixmoor {

JpegEngine::JpegEngine(const Device& device) {
  if (backend::Interop* interop = runtime::Access::state(device).context->interop())
    decoder_ = interop->create_jpeg_decoder();
}

bool JpegEngine::decode(Stream& stream, JpegFiles files, std::span<const DeviceArray> targets) {
  runtime::StreamState& state = runtime::Access::state(stream);
  std::vector<backend::Rows> rows;
  for (const DeviceArray& target : targets) {
    const backend::Range range = state.use(bytes_of(target), true);
    rows.push_back({range.memory, range.offset, target.pitch()});
  }
  for (const auto& file : files) state.device_state.to_device_bytes += file.size();
  const bool is_done =
      state.timeline->enqueue([&](backend::Queue& queue) { return decoder_->decode(queue, files, rows); });
  stream.synchronize();
  return is_done;
}

}  // namespace pixmoor
