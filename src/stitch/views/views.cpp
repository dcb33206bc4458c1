#include "stitch/views/views.h"

#include <atomic>
#include <cctype>

#include "base/median.h"
#include "base/parallel.h"
#include "imgproc/geometry/shrink.h"
#include "stitch/views/image_circle.h"
#include "stitch/views/view_hints.h"

namespace pixmoor {
namespace {

bool names_fisheye(std::string name) {
  std::erase_if(name, [](unsigned char letter) { return std::isalpha(letter) == 0; });
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return name.find("fisheye") != std::string::npos;
}

Camera prior_of(const ImageInfo& photo, Lens lens) {
  Camera camera{.width = photo.shape.width, .height = photo.shape.height, .lens = lens};
  if (lens >= Lens::automatic)
    camera.lens = lens == Lens::dual_fisheye || names_fisheye(photo.metadata.lens_model) ? Lens::fisheye
                                                                                         : Lens::rectilinear;
  const double focal_in_diagonals = photo.focal_px / camera.diagonal();
  if (focal_in_diagonals > 0.1 && focal_in_diagonals < 100) camera.focal = photo.focal_px;
  return camera;
}

/// The halves of a frame that is long enough for two discs, or nothing.
std::vector<Rect> halves_of(int width, int height) {
  if (width > 1.6 * height) return {{0, 0, width / 2, height}, {width - width / 2, 0, width / 2, height}};
  if (height > 1.6 * width) return {{0, 0, width, height / 2}, {0, height - height / 2, width, height / 2}};
  return {};
}

/// Whether the test holds for the whole of a preview, or for one of its halves.
template <class Test>
bool in_any_part(const Raster<std::uint8_t>& preview, const Test& test) {
  std::vector<Rect> parts = halves_of(preview.width, preview.height);
  parts.push_back({0, 0, preview.width, preview.height});
  return std::ranges::any_of(parts, [&](const Rect& part) { return test(preview, part); });
}

bool shows_circle(const Raster<std::uint8_t>& preview, const Rect& part) {
  return has_dark_corners(preview, part) && find_image_circle(preview, part);
}

/// A grey copy of about half a megapixel, with its brightest pixel white. It waits.
Raster<std::uint8_t> fetch_grey(Stream& stream, const DeviceArray& pixels) {
  const double scale = std::min(1.0, std::sqrt(6e5 / pixels.width() / pixels.height()));
  const auto scaled = [&](int side) { return std::max(1, static_cast<int>(std::lround(side * scale))); };
  const Image small = to_host(
      stream, shrink(stream, pixels, {scaled(pixels.width()), scaled(pixels.height()), 3, ElementType::u16}));
  std::vector<int> greens;
  for (int y = 0; y < small.height(); ++y) {
    for (int x = 0; x < small.width(); ++x)
      greens.push_back(reinterpret_cast<const std::uint16_t*>(small.row(y))[3 * x + 1]);
  }
  const int white = std::max(1, std::ranges::max(greens));
  Raster<std::uint8_t> grey{small.width(), small.height(), std::vector<std::uint8_t>(greens.size())};
  std::ranges::transform(greens, grey.cells.begin(),
                         [&](int green) { return (255 * green + white / 2) / white; });
  return grey;
}

/// One circle, or two in a 360-degree camera's frame, or none. With `is_dual`, any that is not seen is taken
/// to fill its part of the frame.
std::vector<ImageCircle> find_circles(const Raster<std::uint8_t>& grey, bool is_dual) {
  const auto filling = [](const Rect& part) {
    return ImageCircle{{part.x + (part.width - 1) / 2.0, part.y + (part.height - 1) / 2.0},
                       0.495 * std::min(part.width, part.height)};
  };
  const std::vector<Rect> halves = halves_of(grey.width, grey.height);
  std::vector<ImageCircle> circles;
  int seen = 0;
  for (const Rect& half : halves) {
    const std::optional<ImageCircle> found = find_image_circle(grey, half);
    ImageCircle& circle = circles.emplace_back(found.value_or(filling(half)));
    seen += found ? 1 : 0;
    // A disc that the frame cuts must not reach into the other.
    const double to_other = grey.width > grey.height ? circle.centre.x - (grey.width - 1) / 2.0
                                                     : circle.centre.y - (grey.height - 1) / 2.0;
    circle.radius = std::min(circle.radius, std::abs(to_other));
  }
  if (seen == 2) return circles;
  const Rect whole{0, 0, grey.width, grey.height};
  const std::optional<ImageCircle> lone = find_image_circle(grey, whole);
  // A wide frame may hold just one of a 360-degree camera's discs.
  if (is_dual && !halves.empty() && !(lone && seen == 0)) return circles;
  if (lone) return {*lone};
  return is_dual ? std::vector{filling(whole)} : std::vector<ImageCircle>();
}

void set_circle(Camera& camera, const ImageCircle& circle, const Raster<std::uint8_t>& grey) {
  const Point scale{1.0 * camera.width / grey.width, 1.0 * camera.height / grey.height};
  camera.centre_offset = {rescaled(circle.centre.x, scale.x) - (camera.width - 1) / 2.0,
                          rescaled(circle.centre.y, scale.y) - (camera.height - 1) / 2.0};
  camera.circle_radius = circle.radius * scale.x;
}

// Photos of one size whose circles agree had one lens, and get one circle. If those are most of the round
// ones, so do the photos that were too dark to show theirs. A few circles among many plain photos are round
// things in the scene.
void pool_circles(std::vector<View>& views, const std::vector<bool>& is_dark) {
  const std::vector<View> found = views;
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (found[i].is_half) continue;
    Camera& camera = views[i].camera;
    std::vector<const Camera*> round;
    std::size_t plain = 0;
    for (std::size_t k = 0; k < found.size(); ++k) {
      const Camera& other = found[k].camera;
      if (found[k].is_half || other.width != camera.width || other.height != camera.height) continue;
      if (other.circle_radius > 0) round.push_back(&other);
      plain += other.circle_radius == 0 && !is_dark[k] ? 1 : 0;
    }
    if (round.size() <= plain / 2 || (camera.circle_radius == 0 && !is_dark[i])) {
      camera.circle_radius = 0;
      camera.centre_offset = {};
      continue;
    }
    const auto is_near = [](const Camera* a, const Camera* b) {
      return std::sqrt(squared_distance(a->centre_offset, b->centre_offset)) < 0.006 * a->circle_radius &&
             std::abs(a->circle_radius / b->circle_radius - 1) < 0.04;
    };
    const auto company = [&](const Camera* one) {
      return camera.circle_radius > 0 && !is_near(one, &camera)
                 ? 0
                 : std::ranges::count_if(round, [&](const Camera* other) { return is_near(one, other); });
    };
    const Camera* leader = std::ranges::max(round, {}, company);
    std::erase_if(round, [&](const Camera* other) { return !is_near(leader, other); });
    std::vector<double> radii;
    camera.centre_offset = {};
    for (const Camera* other : round) {
      camera.centre_offset.x += other->centre_offset.x / static_cast<double>(round.size());
      camera.centre_offset.y += other->centre_offset.y / static_cast<double>(round.size());
      radii.push_back(other->circle_radius);
    }
    camera.circle_radius = median_of(radii);
  }
}

}  // namespace

std::vector<View> find_views(Stream& stream, std::span<const ImageInfo* const> photos, Lens lens,
                             const PixelSource& pixels) {
  std::vector<ViewHints> hints(photos.size());
  std::atomic<bool> is_any_round = false;
  parallel_for(static_cast<int>(photos.size()), [&](int i) {
    hints[i] = hints_of(*photos[i]);
    if (lens != Lens::rectilinear && in_any_part(hints[i].preview, shows_circle)) is_any_round = true;
  });
  std::vector<View> views;
  std::vector<bool> is_dark;
  for (int i = 0; i < std::ssize(photos); ++i) {
    View view{i, prior_of(*photos[i], lens), std::move(hints[i])};
    const bool is_searched =
        lens == Lens::dual_fisheye || (is_any_round && in_any_part(view.hints.preview, has_dark_corners));
    Raster<std::uint8_t> grey;
    if (is_searched) pixels(i, [&](const DeviceArray& photo) { grey = fetch_grey(stream, photo); });
    const std::vector<ImageCircle> circles =
        is_searched ? find_circles(grey, lens == Lens::dual_fisheye) : std::vector<ImageCircle>();
    view.is_half = circles.size() == 2;
    if (view.is_half) view.camera.focal = 0;  // EXIF's would be that of the whole frame
    for (std::size_t k = 0; k < std::max<std::size_t>(1, circles.size()); ++k) {
      if (!circles.empty()) set_circle(view.camera, circles[k], grey);
      views.push_back(view);
      is_dark.push_back(is_searched);
    }
  }
  pool_circles(views, is_dark);
  for (View& view : views) {
    if (view.camera.circle_radius > 0 && !is_fisheye(view.camera.lens)) view.camera.lens = Lens::fisheye;
  }
  return views;
}

}  // namespace pixmoor
