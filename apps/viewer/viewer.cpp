// The viewer's main loop, which reads input, renders the views that have changed and presents a frame.
#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/stopwatch.h"
#include "editor/editor_window.h"
#include "pixmoor/error.h"
#include "viewer/panel.h"
#include "viewer/panes.h"
#include "window/screen.h"

namespace pixmoor::viewer {
namespace {

using namespace window;

std::unique_ptr<Window> open_window(const Request& request) {
  if (request.offscreen_frames > 0) return nullptr;
  return std::make_unique<Window>(request.width, request.height, fmt::format("pixmoor - {}", disclaimer),
                                  "without a display, use --offscreen or pixmoor dicom render");
}

class Viewer {
 public:
  explicit Viewer(const Request& request)
      : request_(request),
        screen_(open_window(request), request.device),
        series_(request.first_series),
        scene_(request.load(compute_stream_, series_)) {
    controls_.series = request.series;
    controls_.chosen_series = series_;
    controls_.present_mode = request.present_mode;
    controls_.device = fmt::format("{}, {}", compute_stream_.device().info().name, pictures_.route.name());
    loaded_bytes_ = compute_stream_.device().counters().to_device_bytes;
  }

  Outcome run() {
    window_ != nullptr ? run_window() : run_offscreen();
    if (request_.ends_with_screenshot && frames_ > 0) request_.save_screenshot(screen_.screenshot(), true);
    const Device& device = compute_stream_.device();
    Outcome outcome{screen_.device_info(),  device.counters(), device.memory_usage(), pictures_.route.name(),
                    controls_.present_mode, state(),           scene_.study.unit};
    for (const Mark& mark : scene_.marks.settled())
      outcome.marks.emplace_back(mark.kind, measure_mark(mark, scene_.layout, scene_.study.calibration));
    return outcome;
  }

 private:
  void run_offscreen() {
    constexpr int warm_up_frames = 3;
    const OffscreenTarget offscreen(screen_.gpu, screen_.format, {1U * request_.width, 1U * request_.height});
    for (int frame = 0; frame < request_.offscreen_frames; ++frame) {
      if (frame > 0) {
        scene_.orbit(0.03, 0);
        scene_.turn_crosshair(frame % 3, 0.01);
        scene_.drag_window(0, frame % 2 == 0 ? 0.01 : -0.01);
        scene_.set_time(scene_.time + 1);
      }
      if (frame == warm_up_frames) frame_ms_.clear();
      draw(offscreen.target, nullptr, {});
    }
  }

  void run_window() {
    Swapchain swapchain(screen_.gpu, screen_.format);
    for (const PresentMode mode : {PresentMode::fifo, PresentMode::mailbox, PresentMode::immediate}) {
      if (swapchain.offers(mode)) controls_.present_modes.push_back(mode);
    }
    if (!swapchain.offers(controls_.present_mode)) {
      throw DeviceError(
          fmt::format("--present {}: the window does not offer it", name_of(controls_.present_mode)));
    }
    // Dear ImGui shows some changes a frame late.
    constexpr int frames_to_settle = 2;
    for (int frames_due = frames_to_settle; !window_->should_close() && !controls_.wants_to_close;) {
      const bool is_hidden = window_->is_minimised();
      const double rest = scene_.is_playing ? seconds_until(next_frame_) : 0.5;
      const bool has_input = window_->wait(is_hidden ? 0.5 : frames_due > 0 ? 0 : rest);
      const bool has_played = play();
      if (follow() || has_input || has_played) frames_due = frames_to_settle;
      if (frames_due == 0 || is_hidden) continue;
      const Target* target = swapchain.acquire(window_->size(), controls_.present_mode);
      if (target == nullptr) continue;
      draw(*target, &swapchain, window_->feed(ImGui::GetIO()));
      frames_due = apply_panel_actions() ? frames_to_settle : frames_due - 1;
    }
  }

  static double seconds_until(Clock::time_point time) {
    return std::chrono::duration<double>(time - Clock::now()).count();
  }

  /// Advances cine playback if the next frame is due, and returns whether it was.
  bool play() {
    if (!scene_.is_playing || Clock::now() < next_frame_) return false;
    const auto step = std::chrono::microseconds(std::lround(1e6 / scene_.frames_per_second));
    next_frame_ = (Clock::now() - next_frame_ < step ? next_frame_ : Clock::now()) + step;
    scene_.set_time(scene_.time + 1);
    return true;
  }

  /// Polls for slices that have arrived since the series was loaded, and returns whether any have.
  bool follow() {
    if (!request_.follow || Clock::now() < next_poll_) return false;
    const bool has_grown = request_.follow(compute_stream_, series_, scene_.study);
    next_poll_ = Clock::now() + std::chrono::milliseconds(500);
    if (!has_grown) return false;
    scene_.set_time(scene_.time);
    invalidate();
    return true;
  }

  void invalidate() {
    pictures_.invalidate();
    readings_ = {};
    controls_.tags_place.reset();
  }

  /// Saves the marks or a screenshot, or loads another series, if the panel asked for it. Returns true if the
  /// window needs redrawing. An error is shown in the panel and not thrown, since the viewer is still usable.
  bool apply_panel_actions() try {
    if (std::exchange(scene_.marks.is_unsaved, false)) request_.save_marks(series_, scene_.marks.settled());
    if (std::exchange(controls_.wants_screenshot, false)) {
      controls_.message = "Saved " + request_.save_screenshot(screen_.screenshot(), false);
      return true;
    }
    if (controls_.chosen_series == series_) return false;
    scene_ = Scene(request_.load(compute_stream_, controls_.chosen_series));
    series_ = controls_.chosen_series;
    invalidate();
    controls_.message.clear();
    loaded_bytes_ = compute_stream_.device().counters().to_device_bytes;
    return true;
  } catch (const Error& error) {
    controls_.message = error.what();
    controls_.chosen_series = series_;
    return true;
  }

  void lay_out(ImVec2 size) {
    constexpr ImGuiWindowFlags fixed = ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize |
                                       ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoBringToFrontOnFocus;
    const float panel = std::floor(std::min(23 * ImGui::GetFontSize(), size.x / 2));
    ImGui::SetNextWindowPos({0, 0});
    ImGui::SetNextWindowSize({panel, size.y});
    ImGui::Begin("panel", nullptr, fixed);
    ImGui::TextColored({1, 0.75F, 0.3F, 1}, "%s", disclaimer);
    ImGui::BeginChild("controls");
    draw_panel(scene_, readings_, controls_);
    ImGui::EndChild();
    ImGui::End();
    handle_keys(scene_, controls_);

    ImGui::SetNextWindowPos({panel, 0});
    ImGui::SetNextWindowSize({size.x - panel, size.y});
    ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {0, 0});
    ImGui::Begin("views", nullptr, fixed | ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
    ImGui::PopStyleVar();
    readings_.update(compute_stream_, scene_, panes_.interact(scene_, {panel, 0}, {size.x - panel, size.y}));
    pictures_.update(scene_, ImGui::IsAnyMouseDown() || scene_.is_playing);
    annotate(scene_, panes_, pictures_, readings_);
    ImGui::End();
    if (controls_.shows_tags) show_tags(scene_, controls_);
  }

  void draw(const Target& target, Swapchain* swapchain, std::optional<Clock::time_point> input) {
    Stopwatch stopwatch;
    lay_out(screen_.begin_frame(target));
    FrameTimes& times = controls_.times;
    times.interface = screen_.end_frame(target, swapchain);
    if (input) times.latency = latency_ms_.emplace_back(-1000 * seconds_until(*input));
    compute_stream_.synchronize();
    if (compute_stream_.device().info().api == Api::cpu) {
      times.planes = pictures_.planes_host_ms;
      times.volume = pictures_.volume_host_ms;
    }
    double planes = 0;
    for (const auto& [name, launches, milliseconds] : request_.kernel_times()) {
      if (name.find("_planes") != std::string::npos) times.planes = planes += milliseconds;
      if (name == "cast_rays") times.volume = milliseconds;
    }
    times.frame = frame_ms_.emplace_back(stopwatch.lap_ms());
    ++frames_;
  }

  std::map<std::string, std::vector<double>> state() const {
    const auto listed = [](Vector3 v) { return std::vector{v.x, v.y, v.z}; };
    const FrameTimes& times = controls_.times;
    std::map<std::string, std::vector<double>> state{
        {"frames", {1.0 * frames_}},
        {"frame_ms", median_and_p99(frame_ms_)},
        {"latency_ms", median_and_p99(latency_ms_)},
        {"stage_ms", {times.planes, times.volume, times.interface}},
        {"bytes_after_load",
         {static_cast<double>(compute_stream_.device().counters().to_device_bytes - loaded_bytes_)}},
        {"series", {static_cast<double>(series_ + 1)}},
        {"slices", {static_cast<double>(scene_.layout.slices.size())}},
        {"time", {scene_.time + 1.0}},
        {"crosshair", listed(scene_.crosshair)},
        {"window", {scene_.display.window.centre, scene_.display.window.width}},
        {"cursor_value", {readings_.value.begin(), readings_.value.end()}}};
    for (const Mark& mark : scene_.marks.settled()) {
      if (mark.kind == Mark::Kind::ruler)
        state["ruler_mm"] = {measure_mark(mark, scene_.layout, scene_.study.calibration)[0].value};
      if (const AreaReading* area = readings_.of(mark)) {
        const Statistics& found = area->statistics;
        state["roi"] = {static_cast<double>(found.count), found.mean, found.deviation};
      }
    }
    for (const auto& [low, high] : scene_.crop) state["crop"].insert(state["crop"].end(), {low, high});
    for (const TransferPoint& point : scene_.transfer)
      state["transfer"].insert(state["transfer"].end(), {point.value, point.opacity});
    for (const Plane& view : scene_.views) {
      state["pixel_mm"].push_back(view.pixel_mm);
      std::ranges::copy(listed(view.centre), std::back_inserter(state["centres"]));
      std::ranges::copy(listed(view.forward()), std::back_inserter(state["normals"]));
    }
    return state;
  }

  const Request& request_;
  Screen screen_;
  Window* window_ = screen_.window.get();
  Stream& compute_stream_ = screen_.compute_stream;
  std::size_t series_;
  Scene scene_;
  Pictures pictures_{compute_stream_, screen_.display_stream};
  Readings readings_;
  Panes panes_;
  Controls controls_;
  Clock::time_point next_frame_;
  Clock::time_point next_poll_;
  std::vector<double> frame_ms_;
  std::vector<double> latency_ms_;
  int frames_ = 0;
  std::uint64_t loaded_bytes_ = 0;
};

}  // namespace
}  // namespace pixmoor::viewer

extern "C" PIXMOOR_API const pixmoor::viewer::Module pixmoor_module{
    [](const pixmoor::viewer::Request& request) { return pixmoor::viewer::Viewer(request).run(); },
    pixmoor::editor::run};
