#pragma once

#include "io/image/jpeg/baseline_scan.h"
#include "pixmoor/device_array.h"

namespace pixmoor::jpeg {

/// The device memory that decoding a scan takes.
struct DecodingBytes {
  std::uint64_t own;     ///< With the result.
  std::uint64_t shared;  ///< The next scan uses these again.
};
DecodingBytes decoding_bytes(const BaselineScan& scan);

/// Decodes each scan to upright grey or RGB, with exactly libjpeg's pixels, and waits. The result for a scan
/// that is damaged, padded or otherwise irregular is empty: decode that on the host, which tells these apart.
/// The stream is not the CPU's.
std::vector<DeviceArray> decode_on_device(Stream& stream, std::span<const BaselineScan> scans);

}  // namespace pixmoor::jpeg
