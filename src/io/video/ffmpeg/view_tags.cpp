#include "io/video/ffmpeg/view_tags.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

extern "C" {
#include <libavutil/spherical.h>
#include <libavutil/stereo3d.h>
}

namespace pixmoor::ffmpeg {
namespace {

template <class Record>
void add_side_data(AVStream& stream, AVPacketSideDataType type, const Record& record) {
#if LIBAVFORMAT_VERSION_MAJOR < 61
  std::uint8_t* bytes = allocated(av_stream_new_side_data(&stream, type, sizeof record));
#else
  AVCodecParameters& codec = *stream.codecpar;
  std::uint8_t* bytes = allocated(av_packet_side_data_new(&codec.coded_side_data, &codec.nb_coded_side_data,
                                                          type, sizeof record, 0))
                            ->data;
#endif
  std::memcpy(bytes, &record, sizeof record);
}

/// A share as a fixed-point number with 32 bits after the point.
std::uint32_t to_bound(double share) {
  return static_cast<std::uint32_t>(std::clamp(share, 0.0, 1.0) * UINT32_MAX);
}

}  // namespace

bool tag_sphere(AVFormatContext& output, AVStream& stream, const SphereCoverage& sphere) {
  const std::string_view container = output.oformat->name;
  if (container != "mp4" && container != "matroska" && container != "webm") return false;
  AVSphericalMapping mapping{};
  mapping.bound_top = to_bound(sphere.missing_top);
  mapping.bound_bottom = to_bound(sphere.missing_bottom);
  const bool is_whole = mapping.bound_top == 0 && mapping.bound_bottom == 0;
  mapping.projection = is_whole ? AV_SPHERICAL_EQUIRECTANGULAR : AV_SPHERICAL_EQUIRECTANGULAR_TILE;
  add_side_data(stream, AV_PKT_DATA_SPHERICAL, mapping);
  if (container != "mp4") return true;
  AVStereo3D one_eye{};
  one_eye.type = AV_STEREO3D_2D;
  add_side_data(stream, AV_PKT_DATA_STEREO3D, one_eye);
  // The boxes sv3d and st3d are no part of ISO's standard, so FFmpeg must be allowed to write them.
  output.strict_std_compliance = FF_COMPLIANCE_UNOFFICIAL;
  return true;
}

bool tag_orientation(const AVFormatContext& output, AVStream& stream, bool is_mirrored, int quarter_turns) {
  const std::string_view container = output.oformat->name;
  if (container != "mp4" && container != "mov") return false;
  constexpr std::int32_t one = 1 << 16;
  constexpr std::array<std::int32_t, 4> sines{0, one, 0, -one};
  const std::int32_t sine = sines[quarter_turns & 3];
  const std::int32_t cosine = sines[(quarter_turns + 1) & 3];
  // The rows say where the frame's x and y axes go.
  const int sign = is_mirrored ? -1 : 1;
  add_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX,
                std::array<std::int32_t, 9>{sign * cosine, sign * sine, 0, -sine, cosine, 0, 0, 0, 1 << 30});
  return true;
}

}  // namespace pixmoor::ffmpeg
