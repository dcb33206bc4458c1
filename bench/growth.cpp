// Measures how the cost of a stitch grows with the number of photos. It stitches made-up views on the CPU,
// and prints the CPU time and the peak memory of each stage. Peak memory is known on Linux only.
//   growth sweep|grid COUNT [shuffled] [align]
// A sweep is one circle, whose views overlap the more the more they are. A grid has rows round the horizon,
// whose views overlap by 40% whatever their number. `shuffled` hides the order from the names, and `align`
// stops once the cameras are found.
#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <random>
#include <utility>

#include "base/parallel.h"
#include "camera/footprint.h"
#include "pixmoor/stitch.h"
#include "stitch/project/layout.h"
#include "synthetic/scene.h"

namespace pixmoor {
namespace {

constexpr Size view_size{320, 240};

/// The belt of the sphere round its equator, painted by the dead leaves model (Lee, Mumford and Huang,
/// "Occlusion Models for Natural Images", IJCV 2001). It never repeats, and is quick to paint at any size.
class Belt {
 public:
  Belt(double pixels_per_radian, double half_height)
      : width_(static_cast<int>(2 * pi * pixels_per_radian)),
        height_(static_cast<int>(2 * half_height * pixels_per_radian)),
        levels_(static_cast<std::size_t>(width_) * height_, 128) {
    std::minstd_rand random(1);
    for (int radius = 32; radius >= 4; radius /= 2) {
      for (std::size_t leaf = 0; leaf < levels_.size() / (8 * radius * radius); ++leaf)
        drop_leaf(radius, random);
    }
  }

  Image view(const Camera& camera, double gain) const {
    // Places are exact at the ends of such runs of pixels, and interpolated between.
    constexpr int run = 4;
    Image image({camera.width, camera.height, 3});
    for (int y = 0; y < camera.height; ++y) {
      std::uint8_t* out = image.row(y);
      Point from = place_of(camera.ray({0, 1.0 * y}));
      for (int x = 0; x < camera.width; x += run) {
        const Point to = place_of(camera.ray({1.0 * x + run, 1.0 * y}));
        const double across = std::remainder(to.x - from.x, width_);
        for (int i = 0; i < run; ++i, out += 3) {
          const double level = level_at(from.x + across * i / run, from.y + (to.y - from.y) * i / run);
          std::fill_n(out, 3, static_cast<std::uint8_t>(gain * level + 0.5));
        }
        from = to;
      }
    }
    return image;
  }

 private:
  void drop_leaf(int least_radius, std::minstd_rand& random) {
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    const int x = width_ + below(width_);
    const int y = below(height_);
    const int half_width = least_radius / 2 + below(least_radius);
    const int half_height = least_radius / 2 + below(least_radius);
    const int shear = below(17) - 8;
    const auto level = static_cast<std::uint8_t>(30 + below(190));
    for (int row = std::max(0, y - half_height); row < std::min(height_, y + half_height); ++row) {
      const int middle = x + (row - y) * shear / 8;
      for (int column = middle - half_width; column < middle + half_width; ++column)
        levels_[index_of(column, row)] = level;
    }
  }

  std::size_t index_of(int x, int y) const { return static_cast<std::size_t>(y) * width_ + x % width_; }

  Point place_of(Vector3 ray) const {
    return {(longitude_of(ray) / (2 * pi) + 1) * width_,
            latitude_of(ray) / (2 * pi) * width_ + height_ / 2.0};
  }

  double level_at(double x, double y) const {
    const int left = static_cast<int>(x);
    const int top = std::clamp(static_cast<int>(y), 0, height_ - 2);
    const auto along = [&](int row) {
      const int first = levels_[index_of(left, row)];
      return first + (x - left) * (levels_[index_of(left + 1, row)] - first);
    };
    return along(top) + (y - top) * (along(top + 1) - along(top));
  }

  int width_;
  int height_;
  std::vector<std::uint8_t> levels_;
};

std::vector<Camera> plan_cameras(bool is_grid, int count) {
  const int rows = is_grid ? std::max(1, static_cast<int>(std::lround(std::sqrt(0.3 * count)))) : 1;
  const int in_row = count / rows;
  const double step = 360.0 / in_row;
  const double field = is_grid ? std::min(step / 0.6, 90.0) : 60;
  const double focal = view_size.width / 2.0 / std::tan(radians(field / 2));
  std::vector<Camera> cameras;
  for (int i = 0; i < rows * in_row; ++i) {
    const auto [row, column] = std::div(i, in_row);
    const double pitch = 0.75 * step * (row - (rows - 1) / 2.0) + field / 30 * std::sin(2.4 * i);
    cameras.push_back({view_size.width, view_size.height, focal, 0,
                       rotation_from(column * step, pitch, std::sin(4.1 * i))});
  }
  return cameras;
}

std::vector<Photo> take_photos(const std::vector<Camera>& cameras) {
  const Belt belt(cameras[0].focal, radians(60));
  std::vector<Photo> photos(cameras.size());
  parallel_for(static_cast<int>(cameras.size()), [&](int i) {
    photos[i] = {belt.view(cameras[i], 0.95 + 0.05 * std::sin(1.7 * i)), fmt::format("view-{:04}", i)};
  });
  return photos;
}

/// The most megabytes that the process has held since the last call.
double take_peak_megabytes() {
  std::ifstream status("/proc/self/status");
  double kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kilobytes;
  }
  if (kilobytes > 0) std::ofstream("/proc/self/clear_refs") << 5;
  return kilobytes / 1024;
}

class StageMeter {
 public:
  void begin(std::string_view stage) {
    if (stage == current_) return;
    const std::clock_t now = std::clock();
    const double megabytes = take_peak_megabytes();
    if (!current_.empty()) {
      auto cost = std::ranges::find(costs_, current_, &Cost::stage);
      if (cost == costs_.end()) cost = costs_.insert(cost, {current_});
      cost->seconds += static_cast<double>(now - start_) / CLOCKS_PER_SEC;
      cost->megabytes = std::max(cost->megabytes, megabytes);
    }
    current_ = stage;
    start_ = std::clock();
  }

  /// Ends the stage, and prints those since the last call.
  void print() {
    begin({});
    for (const auto& [stage, seconds, megabytes] : std::exchange(costs_, {}))
      fmt::print("{:<12}{:>9.3f} s{:>8.0f} MB\n", stage, seconds, megabytes);
    std::fflush(stdout);
  }

 private:
  struct Cost {
    std::string stage;
    double seconds = 0;
    double megabytes = 0;
  };

  std::vector<Cost> costs_;
  std::string current_;
  std::clock_t start_ = 0;
};

/// The largest error of a camera's axis beside the first camera's, in pixels.
double worst_error(const Layout& layout, const std::vector<Camera>& truth) {
  const std::vector<Camera> found = cameras_of(layout);
  const Matrix3 to_truth = truth[layout.photos[0].index].pose * found[0].pose.transposed();
  double worst = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Camera& camera = truth[layout.photos[i].index];
    worst = std::max(worst, camera.focal * length(to_truth * found[i].axis() - camera.axis()));
  }
  return worst;
}

void measure(const std::vector<std::string>& words) {
  const auto has = [&](std::string_view word) { return std::ranges::find(words, word) != words.end(); };
  std::vector<Camera> cameras = plan_cameras(has("grid"), std::stoi(words.at(1)));
  if (has("shuffled")) std::ranges::shuffle(cameras, std::minstd_rand(1));
  Stream stream(Device::open("cpu"));
  StageMeter meter;
  Stitcher stitcher(stream, take_photos(cameras),
                    {.progress = [&](std::string_view stage, double /*done*/) { meter.begin(stage); }});
  const Layout layout = stitcher.align().layouts.at(0);
  meter.print();
  fmt::print("{} of {} views placed, with {} overlaps; error {:.2f} px, worst camera {:.2f} px\n",
             layout.photos.size(), cameras.size(), layout.overlaps.size(), layout.rms_px,
             worst_error(layout, cameras));
  std::fflush(stdout);
  if (has("align")) return;
  const Panorama panorama = stitcher.render(layout);
  meter.print();
  fmt::print("{}x{}, {}\n", panorama.width, panorama.height, panorama.full_circle ? "closed" : "open");
}

}  // namespace
}  // namespace pixmoor

int main(int count, char** arguments) try {
  if (count < 3) {
    fmt::print(stderr, "usage: growth sweep|grid COUNT [shuffled] [align]\n");
    return 2;
  }
  pixmoor::measure({arguments + 1, arguments + count});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
