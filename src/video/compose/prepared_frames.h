#pragma once

#include "colour/recoding.h"
#include "pixmoor/graph.h"
#include "video/capture/frame_set.h"

namespace pixmoor {

/// The encoding in which these cameras are stitched. It is HDR only if all of them are, and `holds_hdr`.
ColourEncoding common_encoding(std::span<const VideoFormat> formats, bool holds_hdr);

/// The response under which a video's exposure and vignetting are corrected.
ResponseCurve video_response(TransferCurve transfer);

/// The cameras' frames as the compositor reads them: in one colour encoding, and without what masks hide.
class PreparedFrames {
 public:
  PreparedFrames(Stream& stream, const FrameSet& given, std::span<const VideoInput> inputs,
                 const VideoOptions& options);

  PreparedFrames(const PreparedFrames&) = delete;
  PreparedFrames& operator=(const PreparedFrames&) = delete;

  const FrameSet& frames() const { return frames_; }
  const ColourEncoding& encoding() const { return encoding_; }

  /// Enqueues the work for the frames that the given set now holds. It overwrites their masked samples.
  void update(Stream& stream) const;

 private:
  void enqueue(Stream& stream) const;

  FrameSet given_;
  FrameSet frames_;  // shares the given set's memory unless a camera is recoded
  ColourEncoding encoding_;
  std::vector<std::optional<FrameRecoder>> recoders_;  // empty unless a camera is recoded
  Buffer<int> fills_;  // pairs of offsets: a masked byte, and the one that replaces it
  Graph<> graph_;
};

}  // namespace pixmoor
