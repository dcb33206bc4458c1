// Converts between a ColourEncoding and FFmpeg's tags, which are those of ITU-T H.273.
#pragma once

#include "io/video/ffmpeg/ffmpeg.h"

namespace pixmoor::ffmpeg {

// In the order of our enumerations. H.273 has no number for the primaries of Adobe RGB and ProPhoto.
inline constexpr std::array primaries_tags{AVCOL_PRI_UNSPECIFIED, AVCOL_PRI_BT709,      AVCOL_PRI_BT470BG,
                                           AVCOL_PRI_SMPTE170M,   AVCOL_PRI_BT2020,     AVCOL_PRI_SMPTE432,
                                           AVCOL_PRI_UNSPECIFIED, AVCOL_PRI_UNSPECIFIED};
inline constexpr std::array transfer_tags{AVCOL_TRC_UNSPECIFIED, AVCOL_TRC_IEC61966_2_1, AVCOL_TRC_LINEAR,
                                          AVCOL_TRC_GAMMA22,     AVCOL_TRC_BT709,        AVCOL_TRC_SMPTE2084,
                                          AVCOL_TRC_ARIB_STD_B67};

inline ColourEncoding encoding_of(const AVFrame& frame) {
  const bool is_bt709_curve = frame.color_trc == AVCOL_TRC_SMPTE170M ||
                              frame.color_trc == AVCOL_TRC_BT2020_10 ||
                              frame.color_trc == AVCOL_TRC_BT2020_12;
  // A tag that is not found wraps round to the first, which is `unspecified`.
  const auto index_in = [](const auto& tags, auto tag) {
    return (std::ranges::find(tags, tag) - tags.begin()) % std::ssize(tags);
  };
  return {static_cast<ColourPrimaries>(index_in(primaries_tags, frame.color_primaries)),
          is_bt709_curve ? TransferCurve::bt709
                         : static_cast<TransferCurve>(index_in(transfer_tags, frame.color_trc))};
}

inline void set_colour_tags(AVCodecContext& context, const VideoFormat& format) {
  const ColourMatrix matrix = format.chosen_matrix();
  context.colorspace = matrix == ColourMatrix::bt2020  ? AVCOL_SPC_BT2020_NCL
                       : matrix == ColourMatrix::bt709 ? AVCOL_SPC_BT709
                                                       : AVCOL_SPC_SMPTE170M;
  context.color_primaries = primaries_tags.at(static_cast<std::size_t>(format.encoding.primaries));
  context.color_trc = transfer_tags.at(static_cast<std::size_t>(format.encoding.transfer));
  context.color_range = AVCOL_RANGE_MPEG;
  context.chroma_sample_location = format.siting == ChromaSiting::centre     ? AVCHROMA_LOC_CENTER
                                   : format.siting == ChromaSiting::top_left ? AVCHROMA_LOC_TOPLEFT
                                                                             : AVCHROMA_LOC_LEFT;
}

}  // namespace pixmoor::ffmpeg
