// Runs an ONNX model on video frames, beside the stitch. It needs ONNX Runtime, which is loaded at run time.
// docs/networks.md has the details.
#pragma once

#include <filesystem>
#include <functional>
#include <variant>

#include "pixmoor/network.h"
#include "pixmoor/video_frame.h"

namespace pixmoor {

/// One output of a model. Halves become floats, and integers and booleans become 64-bit integers.
struct NetworkOutput {
  std::string name;
  std::vector<std::int64_t> shape;
  std::variant<std::vector<float>, std::vector<double>, std::vector<std::int64_t>> values;  ///< Row by row.
};

/// Where the frame lies in the model's input. A point at `u` across the input is at `(u - x) * scale_x`
/// across the frame, if both are measured from the left edge.
struct Letterbox {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
  double scale_x = 1;
  double scale_y = 1;
};

struct NetworkResult {
  std::uint64_t frame = 0;  ///< Counts the frames that were offered, from 0, with those that were skipped.
  double time = 0;          ///< The frame's own.
  Letterbox letterbox{};
  std::vector<NetworkOutput> outputs{};
};

struct NetworkOptions {
  Size input_size{};  ///< Needed only if the model leaves its width or height open.
  /// A model gets `(value - input_mean) / input_deviation` in each channel, where white is 1. One that takes
  /// bytes gets the pixels as they are.
  std::array<float, 3> input_mean{0, 0, 0};
  std::array<float, 3> input_deviation{1, 1, 1};
  bool bgr = false;
  std::uint8_t padding = 114;  ///< The grey of the letterbox's bars.
  /// "tensorrt", "cuda" or "cpu". "auto" takes the first of these that works on the device.
  std::string provider = "auto";
  int threads = 0;           ///< For the model's work on the CPU; 0 means half the cores.
  bool every_frame = false;  ///< Makes submit() wait for a busy model, which slows the stitch to its pace.
  /// Called on the stage's own thread, which is busy until it returns. It must not call the stage. Without
  /// it, results are kept for take_results().
  std::function<void(const NetworkResult& result)> on_result{};
};

/// A model with a thread and a stream of its own. Give it to a VideoStitcher as its `stage`, or submit any
/// frames. Copies share it, and any thread may use it.
class PIXMOOR_API NetworkStage {
 public:
  /// Loads the model and runs it once. Throws an InputError that names the file if it does not take one
  /// picture, or if ONNX Runtime is absent.
  NetworkStage(const Device& device, const std::filesystem::path& model, NetworkOptions options = {});

  /// Allocates what frames of this format need, which submit() would otherwise do. A VideoStitcher calls it.
  void prepare(const VideoFormat& format) const;
  /// Enqueues a copy of the frame on `stream`, and starts the model on that copy. Returns false at once if
  /// the model is busy or has failed. A failure gives the warning `network_failed`, and finish() throws it.
  bool submit(Stream& stream, const Frame& frame) const;
  void operator()(Stream& stream, const Frame& frame) const { submit(stream, frame); }

  /// The results since the last call, in order. It does not wait.
  std::vector<NetworkResult> take_results() const;
  /// Waits for the frame that the model is working on. More may be submitted afterwards.
  void finish() const;

  const std::string& provider() const;  ///< The one in use.
  Size input_size() const;
  std::uint64_t completed() const;
  std::uint64_t skipped() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

/// Writes results as JSON Lines, for one thread at a time. Until finish(), a regular file is named
/// NAME.partial.EXT, and has each line as soon as it is written. Copies share it.
class PIXMOOR_API NetworkLog {
 public:
  /// "-" is standard output.
  explicit NetworkLog(const std::filesystem::path& path);

  void write(const NetworkResult& result) const;
  /// Puts the file in its place. Without this call it is removed.
  void finish() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// ONNX Runtime's version and providers, or why there is none.
PIXMOOR_API std::string describe_network_runtime();

}  // namespace pixmoor
