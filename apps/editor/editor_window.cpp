// The editor's main loop. While the mouse moves it shows drafts; once that rests, it commits the change and
// shows the exact stitch.
#include "editor/editor_window.h"

#include <fmt/format.h>

#include <mutex>
#include <utility>

#include "editor/workspace.h"
#include "pixmoor/warning.h"
#include "window/screen.h"

namespace pixmoor::editor {
namespace {

using namespace window;

constexpr ImGuiWindowFlags fixed = ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize |
                                   ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoBringToFrontOnFocus;

struct Cancelled {};

std::unique_ptr<Window> open_window(const Request& request) {
  if (request.offscreen_frames > 0) return nullptr;
  return std::make_unique<Window>(request.width, request.height, "pixmoor edit",
                                  "without a display, use pixmoor stitch");
}

/// While it lives, warnings also wait here to be shown.
class WarningTap {
 public:
  WarningTap() : outer_(set_warning_handler([this](const Warning& warning) { keep(warning); })) {}
  WarningTap(const WarningTap&) = delete;
  WarningTap& operator=(const WarningTap&) = delete;
  ~WarningTap() { set_warning_handler(outer_); }

  std::string take_last() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(last_, {});
  }

 private:
  void keep(const Warning& warning) {
    outer_ ? outer_(warning) : print_warning(warning);
    const std::scoped_lock lock(mutex_);
    last_ = warning.message;
  }

  std::mutex mutex_;
  std::string last_;
  WarningHandler outer_;
};

class EditorWindow {
 public:
  explicit EditorWindow(const Request& request)
      : request_(request), screen_(open_window(request), request.device) {
    if (screen_.window) swapchain_.emplace(screen_.gpu, screen_.format);
  }

  Outcome run() {
    try {
      with_progress("Stitching", [&] {
        space_.emplace(request_.open(screen_.compute_stream), screen_.compute_stream, route_);
      });
      space().message = warnings_.take_last();
      if (request_.is_resumed) space().message = "These are the changes that were not saved last time.";
      if (!request_.is_resumed) saved_ = kept_;
      screen_.window ? run_window() : run_offscreen();
      if (request_.save_screenshot) request_.save_screenshot(screen_.screenshot());
    } catch (const Cancelled&) {
      times_ms_.clear();
    }
    const Device& device = screen_.compute_stream.device();
    Outcome outcome{screen_.device_info(), device.counters(), device.memory_usage(), route_.name()};
    for (const auto& [name, times] : times_ms_) outcome.times_ms[name] = median_and_p99(times);
    return outcome;
  }

 private:
  Workspace& space() { return space_.value(); }

  /// Draws one frame of the window. Returns false if the window is changing its size.
  template <class LayOut>
  bool draw_window(const LayOut& lay_out) {
    const Target* target = screen_.window->is_minimised()
                               ? nullptr
                               : swapchain_.value().acquire(screen_.window->size(), PresentMode::fifo);
    if (target == nullptr) return false;
    lay_out(screen_.begin_frame(*target));
    screen_.end_frame(*target, &swapchain_.value());
    return true;
  }

  /// Shows a long job's progress. Esc cancels it, and other input waits.
  template <class Job>
  void with_progress(const char* title, const Job& job) {
    Clock::time_point next_frame = Clock::now() + std::chrono::milliseconds(space_ ? 200 : 0);
    std::string stage;
    double share = 0;
    const Watcher watcher([&](std::string_view name, double done) {
      if (!name.empty()) std::tie(stage, share) = std::tie(name, done);
      if (!screen_.window || Clock::now() < next_frame) return;
      next_frame = Clock::now() + std::chrono::milliseconds(100);
      screen_.window->wait(0);
      if (screen_.window->should_close() || screen_.window->take_escape()) throw Cancelled();
      draw_window([&](ImVec2 size) {
        ImGui::SetNextWindowPos({size.x / 2, size.y / 2}, ImGuiCond_Always, {0.5F, 0.5F});
        ImGui::SetNextWindowSize({size.x / 2, 0});
        ImGui::Begin("progress", nullptr, fixed);
        ImGui::Text("%s. Esc cancels.", title);
        ImGui::ProgressBar(static_cast<float>(share), {-1, 0}, stage.c_str());
        ImGui::End();
      });
    });
    job();
  }

  void lay_out(ImVec2 size, bool may_settle) {
    if (ImGui::IsMouseClicked(ImGuiMouseButton_Left) || !ImGui::GetIO().InputQueueCharacters.empty())
      space().message.clear();
    const float panel = std::floor(std::min(23 * ImGui::GetFontSize(), size.x / 2));
    ImGui::SetNextWindowPos({0, 0});
    ImGui::SetNextWindowSize({panel, size.y});
    ImGui::Begin("panel", nullptr, fixed);
    draw_panel(space(), commands_);
    ImGui::End();
    if (!is_asking_) handle_keys(space(), commands_);

    const ImVec2 area{size.x - panel, size.y};
    ImGui::SetNextWindowPos({panel, 0});
    ImGui::SetNextWindowSize(area);
    ImGui::PushStyleColor(ImGuiCol_WindowBg, IM_COL32(20, 20, 22, 255));
    ImGui::Begin("panes", nullptr, fixed | ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
    ImGui::PopStyleColor();
    const int photos = space().tool == Tool::points ? 2 : space().is_painting() ? 1 : 0;
    const float top = std::floor(size.y * std::array{1.0F, 0.6F, 0.4F}[photos]);
    const float width = std::floor(area.x / static_cast<float>(std::max(photos, 1)));
    for (int side = 0; side < photos; ++side)
      show_photo(space(), side, {panel + static_cast<float>(side) * width, top}, {width, size.y - top});
    show_panorama(space(), {panel, 0}, {area.x, top}, may_settle);
    if (std::string warning = warnings_.take_last(); !warning.empty()) space().message = std::move(warning);
    draw_label({panel + 8, 4}, IM_COL32(255, 200, 100, 255), space().message, area.x - 16);
    ImGui::End();
    if (is_asking_) ask_about_unsaved_work();
  }

  void ask_about_unsaved_work() {
    constexpr const char* title = "Save the changes?";
    ImGui::OpenPopup(title);
    ImGui::SetNextWindowPos({ImGui::GetIO().DisplaySize.x / 2, ImGui::GetIO().DisplaySize.y / 2},
                            ImGuiCond_Always, {0.5F, 0.5F});
    if (!ImGui::BeginPopupModal(title, nullptr, ImGuiWindowFlags_AlwaysAutoResize)) return;
    ImGui::TextUnformatted(commands_.project_path.c_str());
    const auto is_pressed = [](ImGuiKey key) { return ImGui::IsKeyPressed(key, false); };
    const bool saves = ImGui::Button("Save (Enter)") || is_pressed(ImGuiKey_Enter);
    ImGui::SameLine();
    const bool discards = ImGui::Button("Discard");
    ImGui::SameLine();
    if (ImGui::Button("Cancel (Esc)") || is_pressed(ImGuiKey_Escape) || saves || discards) {
      is_asking_ = false;
      ImGui::CloseCurrentPopup();
    }
    commands_.wants_to_save = saves;
    closes_once_saved_ = saves || discards;
    if (discards) mark_saved();
    ImGui::EndPopup();
  }

  void mark_saved() {
    saved_ = kept_ = space().editor.revision();
    space().attempt([&] { request_.keep_unsaved(nullptr); });
  }

  /// Commits the change that was made, and keeps it safe from a crash. Returns whether there was one.
  bool commit() {
    PanoramaEditor& editor = space().editor;
    const bool was_stale = space().is_stale;
    bool has_changed = true;
    space().attempt([&] { has_changed = editor.commit(); });
    space().is_stale = was_stale || has_changed;
    commands_.is_saved = saved_ == editor.revision();
    if (std::exchange(kept_, editor.revision()) == editor.revision() || !screen_.window) return has_changed;
    const Project project = editor.project();
    space().attempt([&] { request_.keep_unsaved(commands_.is_saved ? nullptr : &project); });
    return true;
  }

  /// Saves or exports if the user asked for that. Returns whether they did.
  bool obey_commands() {
    const bool saves = std::exchange(commands_.wants_to_save, false);
    const bool exports = std::exchange(commands_.wants_to_export, false);
    if (saves) {
      space().attempt([&] {
        request_.save(space().editor.project(), commands_.project_path);
        space().message = "Saved " + commands_.project_path;
        mark_saved();
      });
    }
    if (exports) {
      try {
        space().attempt([&] {
          screen_.window->take_escape();
          with_progress("Exporting", [&] {
            const Panorama done = space().editor.write(commands_.export_path);
            warnings_.take_last();
            space().message =
                fmt::format("Exported {}: {}x{}", commands_.export_path, done.width, done.height);
          });
        });
      } catch (const Cancelled&) {
        space().message = "The export was cancelled.";
      }
    }
    commands_.is_saved = saved_ == space().editor.revision();
    return saves || exports;
  }

  /// Returns true if the window may close now. With unsaved work, it asks first.
  bool may_close() {
    Window& window = *screen_.window;
    const bool is_asked = window.should_close() || std::exchange(commands_.wants_to_close, false);
    window.stay_open();
    if (is_asked) commit();
    const bool closes = (std::exchange(closes_once_saved_, false) || is_asked) && commands_.is_saved;
    is_asking_ = is_asking_ || (is_asked && !closes);
    return closes;
  }

  void run_window() {
    // Dear ImGui shows some changes a frame late.
    constexpr int frames_to_settle = 2;
    constexpr double rest_seconds = 0.15;
    Window& window = *screen_.window;
    for (int frames_due = frames_to_settle; !may_close();) {
      const bool awaits_rest = !space().is_exact && !ImGui::IsAnyMouseDown();
      const bool has_input = window.wait(window.is_minimised()          ? 0.5
                                         : frames_due > 0 || is_asking_ ? 0.001
                                         : awaits_rest                  ? rest_seconds
                                                                        : 0.5);
      if (has_input) frames_due = frames_to_settle;
      const bool may_settle = frames_due == 0 && awaits_rest;
      if (frames_due == 0 && !may_settle && !is_asking_) continue;
      Stopwatch stopwatch;
      window.feed(ImGui::GetIO());
      if (!draw_window([&](ImVec2 size) { lay_out(size, may_settle); })) continue;
      if (ImGui::IsAnyMouseDown()) times_ms_["drag_ms"].push_back(stopwatch.lap_ms());
      const bool has_changed = !ImGui::IsAnyMouseDown() && !ImGui::GetIO().WantTextInput && commit();
      frames_due = obey_commands() || has_changed ? frames_to_settle : std::max(frames_due - 1, 0);
    }
  }

  /// Works the same tools as a user does, with a made-up mouse.
  void run_offscreen() {
    const OffscreenTarget offscreen(screen_.gpu, screen_.format, {1U * request_.width, 1U * request_.height});
    const auto frame = [&](const char* name, bool may_settle = false) {
      Stopwatch stopwatch;
      if (may_settle) commit();
      for (int i = 0; i < (may_settle ? 2 : 1); ++i) {
        lay_out(screen_.begin_frame(offscreen.target), may_settle);
        screen_.end_frame(offscreen.target, nullptr);
      }
      screen_.compute_stream.synchronize();
      if (name != nullptr) times_ms_[name].push_back(stopwatch.lap_ms());
    };
    const auto gesture = [&](const char* name, const char* settled_name, Vector2 start, int frames) {
      ImGuiIO& io = ImGui::GetIO();
      const ImVec2 at = space().panorama.on_screen(start);
      add_position(io, at);
      frame(nullptr);
      add_button(io, ImGuiMouseButton_Left, true);
      for (int i = 0; i < frames; ++i) {
        add_position(io, {at.x + 30 * std::sin(0.1F * static_cast<float>(i)),
                          at.y + 15 * std::sin(0.2F * static_cast<float>(i))});
        frame(name);
      }
      add_button(io, ImGuiMouseButton_Left, false);
      frame(nullptr);
      frame(settled_name, true);
    };
    frame(nullptr, true);
    gesture("drag_ms", "drag_settled_ms", {}, request_.offscreen_frames);
    space().tool = Tool::remove;
    frame(nullptr, true);
    for (const double share : {-0.2, 0.05, 0.3})
      gesture("stroke_ms", "stroke_settled_ms", {share * space().editor.bounds().high.x, 0}, 6);
  }

  const Request& request_;
  Screen screen_;
  std::optional<Swapchain> swapchain_;
  PictureRoute route_{screen_.compute_stream, screen_.display_stream};
  WarningTap warnings_;
  std::optional<Workspace> space_;
  Commands commands_{request_.project_path, request_.export_path};
  std::optional<std::uint64_t> saved_;  // the revision that needs no saving
  std::uint64_t kept_ = 0;              // the one that was last kept safe
  bool is_asking_ = false;
  bool closes_once_saved_ = false;
  std::map<std::string, std::vector<double>> times_ms_;
};

}  // namespace

Outcome run(const Request& request) { return EditorWindow(request).run(); }

}  // namespace pixmoor::editor
