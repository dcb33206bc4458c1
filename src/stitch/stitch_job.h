#pragma once

#include <future>

#include "pixmoor/stitch.h"
#include "stitch/blend/tiles.h"

namespace pixmoor {

/// What the stages of one stitch share: the photos, a device that may still be starting, and a budget of its
/// memory.
class StitchJob {
 public:
  StitchJob(const StitchOptions& given, PhotoStore photos);

  /// Starts the device of that name on another thread.
  void open(std::string_view name);
  /// Takes the caller's stream instead. Files are first read ahead, as for a device that is starting.
  void adopt(const Stream& stream, bool reads_files);
  const Device& device() { return (stream_ ? *stream_ : opening_.get()).device(); }

  /// Calls `step`, and again on the next device whenever one that "auto" chose fails.
  template <class Step>
  auto with_fallback(const Step& step) {
    // The stage must end on the thread that began it, however the call ends.
    const struct StageScope {
      ~StageScope() { timer.finish(); }
      StageTimer& timer;
    } scope{stages};
    while (true) {
      try {
        return step();
      } catch (const DeviceError& error) {
        if (!move_to_next_device(error)) throw;
      }
    }
  }

  /// Returns the stream. The first call reads some of these photos while the device starts, and sets the
  /// budget.
  Stream& start(std::span<const int> photos = {});
  /// Loads those of the layout's photos that the store has not read yet, and finishes the thumbnails of all.
  void ensure_loaded(const Layout& layout);

  /// Loads the layout's photos, and returns it with their indices in the store.
  Layout load(const Layout& given);

  /// Plans a layout that has been loaded: its scene, and then the view that is asked for.
  Composition compose(const Layout& layout, const StitchOptions& chosen, PlanUpTo last = PlanUpTo::layers);
  Scene compose_scene(const Layout& layout, const StitchOptions& chosen, PlanUpTo last = PlanUpTo::layers);
  /// The scene must be the last one that was planned.
  Composition compose_view(const Scene& scene, const OutputFrame& frame, const StitchOptions& chosen);

  /// `held_bytes` of the device's memory are taken by planes that were rendered before.
  DeviceArray render(PhotoStore& photos, const Composition& plan, std::uint64_t held_bytes = 0);
  /// The same in the result's own unit.
  DeviceArray render_result(PhotoStore& photos, const Composition& plan, std::uint64_t held_bytes = 0);
  /// Renders each plane of a stack, as Panorama::planes has them. `image` is the plan's own result.
  std::vector<DeviceArray> render_planes(const Composition& plan, int count, const DeviceArray& image);
  /// Renders a row of tiles at a time, and passes each on from the host.
  void render_bands(PhotoStore& photos, const Composition& plan,
                    const std::function<void(const Image&)>& write_band);
  /// The same for a PageWriter that encodes on the device. Returns false, having done nothing, if the
  /// device's memory is too short for that.
  bool render_bands_on_device(PhotoStore& photos, const Composition& plan,
                              const std::function<void(const DeviceArray&)>& write_band);
  /// Calls `use` with the photos and the plan of each plane of a stack in turn.
  void for_each_plane(const Composition& plan, int planes,
                      const std::function<void(PhotoStore&, const Composition&)>& use);

  StitchOptions options;
  PhotoStore store;
  BracketFinder brackets;
  StageTimer stages;

 private:
  bool move_to_next_device(const DeviceError& error);
  bool may_open_gpu() const;
  std::uint64_t working_bytes();
  void write_row(int& top, int rows, int height, const std::function<void()>& write);
  Tiling plan_memory(PhotoStore& photos, const Composition& plan, std::uint64_t held_bytes);

  std::optional<std::string> device_name_;  // empty if the caller gave the stream
  std::shared_future<Stream> opening_;
  std::optional<Stream> stream_;
  std::uint64_t budget_ = 0;
};

/// What a Stitcher is made of, for the parts of the library that build on one.
StitchJob& job_of(Stitcher& stitcher);

}  // namespace pixmoor
