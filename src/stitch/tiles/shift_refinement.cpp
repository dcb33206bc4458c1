// Subpixel registration by image gradients, from coarse to fine (Lucas and Kanade, "An Iterative Image
// Registration Technique with an Application to Stereo Vision", 1981). It finds the shift d that maximises
// the correlation of a(p) and b(p - d). Tile b is shifted by moving the Gaussian that smooths it:
// interpolation would smooth its noise more at half pixels than at whole ones, and so draw d towards them.
#include "stitch/tiles/shift_refinement.h"

#include <numeric>

#include "base/integer_math.h"
#include "base/linear_algebra.h"
#include "base/parallel.h"
#include "imgproc/to_grey.h"
#include "stitch/tiles/hot_pixels.h"
#include "stitch/tiles/tile_detail.h"

namespace pixmoor {
namespace {

// A larger overlap is downscaled: this many pixels already fix a shift to a hundredth of one.
constexpr double most_pixels = 1 << 18;
constexpr double least_correlation = 0.3;
// No tiles agree better than this many pixels, since lenses, stages and sampling are not ideal.
constexpr double least_sigma = 0.02;

/// The same rectangle of the scene in two tiles, to the nearest pixel.
struct Crops {
  std::array<Image, 2> images;
  Shift whole_shift;
  int factor = 1;
};

struct Symmetric2 {
  double xx = 0;
  double xy = 0;
  double yy = 0;

  void add(Shift u, Shift v) {
    xx += u.x * v.x;
    xy += (u.x * v.y + u.y * v.x) / 2;
    yy += u.y * v.y;
  }
  double determinant() const { return xx * yy - xy * xy; }
  bool is_positive() const { return xx > 0 && determinant() > 1e-9 * xx * yy; }
  Shift solve(Shift v) const { return Shift{yy * v.x - xy * v.y, xx * v.y - xy * v.x} * (1 / determinant()); }
  double form(Shift v) const { return xx * v.x * v.x + 2 * xy * v.x * v.y + yy * v.y * v.y; }
};

/// Smooths each column, moves it down by `offset`, and writes it as a row.
Image smooth_and_transpose(const Image& source, double sigma, double offset) {
  const int radius = static_cast<int>(std::ceil(3.5 * sigma));
  const int first = static_cast<int>(std::lround(-offset)) - radius;
  std::vector<float> weights;
  for (int tap = first; tap <= first + 2 * radius; ++tap)
    weights.push_back(static_cast<float>(std::exp(-std::pow((tap + offset) / sigma, 2) / 2) / sigma));
  Image target({source.height(), source.width(), 1, ElementType::f32});
  std::vector<float> sums(source.width());
  for (int y = 0; y < source.height(); ++y) {
    std::ranges::fill(sums, 0);
    for (int tap = 0; tap < std::ssize(weights); ++tap) {
      const float* row = source.row<float>(std::clamp(y + first + tap, 0, source.height() - 1));
      std::transform(sums.begin(), sums.end(), row, sums.begin(),
                     [weight = weights[tap]](float sum, float value) { return sum + weight * value; });
    }
    for (int x = 0; x < source.width(); ++x) target.row<float>(x)[y] = sums[x];
  }
  return target;
}

/// The mean of each column's pixels within `radius`, written as a row.
Image average_and_transpose(const Image& source, int radius) {
  Image target({source.height(), source.width(), 1, ElementType::f32});
  std::vector<double> sums(source.width());
  const auto add_row = [&](int y, double sign) {
    if (y < 0 || y >= source.height()) return;
    std::transform(sums.begin(), sums.end(), source.row<float>(y), sums.begin(),
                   [sign](double sum, float value) { return sum + sign * value; });
  };
  for (int y = 0; y < radius; ++y) add_row(y, 1);
  for (int y = 0; y < source.height(); ++y) {
    add_row(y + radius, 1);
    add_row(y - radius - 1, -1);
    const double share = 1.0 / (std::min(y + radius + 1, source.height()) - std::max(y - radius, 0));
    for (int x = 0; x < source.width(); ++x) target.row<float>(x)[y] = static_cast<float>(sums[x] * share);
  }
  return target;
}

/// A part of the image, smoothed and shifted, less its local mean. That mean is taken after the shift and
/// only within the part, so that it sees the same scene in both tiles, however thin their overlap.
Image band_pass(const Image& source, const Rect& part, double sigma, Shift shift) {
  const Image moved = smooth_and_transpose(smooth_and_transpose(source, sigma, shift.y), sigma, shift.x);
  const Image inside = Image::wrap(moved.row<float>(part.y) + part.x,
                                   {part.width, part.height, 1, ElementType::f32}, moved.pitch());
  const int radius = static_cast<int>(4 + 2 * sigma);
  Image band = average_and_transpose(average_and_transpose(inside, radius), radius);
  for (int y = 0; y < part.height; ++y) {
    const float* row = inside.row<float>(y);
    std::transform(row, row + part.width, band.row<float>(y), band.row<float>(y), std::minus());
  }
  return band;
}

struct Estimate {
  Shift shift;
  double sigma = 0;
  double correlation = 0;
};

/// One step of Newton's method, whose `shift` is the correction. The curvature comes from the product of the
/// two tiles' gradients, in which their noise cancels. The error is the sandwich estimate.
std::optional<Estimate> newton_step(const Image& a, const Image& b, double smoothing) {
  const Rect area = Rect{0, 0, a.width(), a.height()}.grown(-1);
  double energy_a = 0;
  double energy_b = 0;
  double product = 0;
  for (int y = area.y; y < area.y + area.height; ++y) {
    const float* in_a = a.row<float>(y) + area.x;
    const float* in_b = b.row<float>(y) + area.x;
    energy_a += std::inner_product(in_a, in_a + area.width, in_a, 0.0F);
    energy_b += std::inner_product(in_b, in_b + area.width, in_b, 0.0F);
    product += std::inner_product(in_a, in_a + area.width, in_b, 0.0F);
  }
  if (!(product > 0)) return std::nullopt;
  const double gain = std::sqrt(energy_a / energy_b);
  Symmetric2 curvature;
  Symmetric2 scatter;
  Shift slope;
  for (int y = area.y; y < area.y + area.height; ++y) {
    for (int x = area.x; x < area.x + area.width; ++x) {
      const auto gradient = [&](const Image& image) {
        return Shift{image.row<float>(y)[x + 1] - image.row<float>(y)[x - 1],
                     image.row<float>(y + 1)[x] - image.row<float>(y - 1)[x]} *
               0.5;
      };
      const Shift of_a = gradient(a);
      const Shift of_b = gradient(b) * gain;
      const Shift pull = (of_a + of_b) * ((gain * b.row<float>(y)[x] - a.row<float>(y)[x]) / 2);
      curvature.add(of_a, of_b);
      scatter.add(pull, pull);
      slope = slope + pull;
    }
  }
  if (!curvature.is_positive()) return std::nullopt;
  const double pixels_that_share_noise = 2 * pi * smoothing * smoothing;
  const double variance = scatter.form(curvature.solve({1, 0})) + scatter.form(curvature.solve({0, 1}));
  return Estimate{curvature.solve(slope), std::sqrt(variance * pixels_that_share_noise),
                  product / std::sqrt(energy_a * energy_b)};
}

std::optional<Estimate> converge(const Crops& crops, double smoothing, Shift shift) {
  constexpr int most_steps = 12;
  const auto& [a, b] = crops.images;
  // The Gaussian sees other pixels beyond each crop's edge.
  const auto margin = [&](int side) {
    return std::clamp(side / 6, 1, static_cast<int>(std::ceil(2 * smoothing)));
  };
  const Size inner{a.width() - 2 * margin(a.width()), a.height() - 2 * margin(a.height())};
  const Rect area = overlap_in(inner, inner, shift).moved(margin(a.width()), margin(a.height()));
  if (area.empty()) return std::nullopt;
  const Image fixed = band_pass(a, area.grown(1), smoothing, {});
  for (int step = 0; step < most_steps; ++step) {
    const std::optional<Estimate> found =
        newton_step(fixed, band_pass(b, area.grown(1), smoothing, shift), smoothing);
    if (!found) return std::nullopt;
    const double length = found->shift.length();
    // Central differences understate gradients, so a whole step would overshoot.
    shift = shift + found->shift * (length > smoothing ? smoothing / length : 0.85);
    if (length < std::max(0.01, found->sigma / 4)) return Estimate{shift, found->sigma, found->correlation};
  }
  return std::nullopt;
}

std::optional<TileLink> refine(const Crops& crops, const TileLink& link) {
  if (crops.images[0].shape().empty()) return std::nullopt;
  // A sensor's stripes line up when the tiles have hardly moved across them. The means of shorter lines
  // would hold more of the scene than of the stripes.
  constexpr double stripe_reach = 4;
  constexpr int shortest_line = 40;
  for (const Image& image : crops.images) {
    if (std::abs(link.shift.x) < stripe_reach && image.height() >= shortest_line) remove_column_means(image);
    if (std::abs(link.shift.y) < stripe_reach && image.width() >= shortest_line) remove_row_means(image);
  }
  const double coarsest = std::max(2.0, link.sigma / crops.factor / 2);
  const Shift start = (link.shift - crops.whole_shift) * (1.0 / crops.factor);
  std::optional<Estimate> best;
  // Noisy or soft tiles are measured best at a coarse level.
  for (const double smoothing : {coarsest, 1.0}) {
    const std::optional<Estimate> found = converge(crops, smoothing, best ? best->shift : start);
    if (found && found->correlation >= least_correlation && (found->shift - start).length() <= 2 * coarsest &&
        (!best || found->sigma < best->sigma))
      best = found;
  }
  if (!best || best->sigma > coarsest / 2) return std::nullopt;
  return TileLink{link.a, link.b, crops.whole_shift + best->shift * crops.factor,
                  std::hypot(best->sigma * crops.factor, least_sigma), best->correlation};
}

Crops fetch_crops(Stream& stream, PhotoStore& store, const Tile& a, const Tile& b, const TileLink& link) {
  Crops crops{{}, {std::round(link.shift.x), std::round(link.shift.y)}};
  const Rect in_a = overlap_in(a.size, b.size, crops.whole_shift);
  const Rect in_b = overlap_in(b.size, a.size, crops.whole_shift * -1);
  if (in_a.empty()) return crops;
  crops.factor = static_cast<int>(std::ceil(std::sqrt(static_cast<double>(in_a.area()) / most_pixels)));
  const Size size{in_a.width / crops.factor, in_a.height / crops.factor};
  if (std::min(size.width, size.height) < 3) return crops;
  store.visit(stream, std::array{a.photo, b.photo}, [&](int photo, const DevicePhoto& on_device) {
    const Rect& area = photo == a.photo ? in_a : in_b;
    const DeviceArray part =
        on_device.pixels.region(area.x, area.y, size.width * crops.factor, size.height * crops.factor);
    Image& image = crops.images[photo == a.photo ? 0 : 1] =
        Image({size.width, size.height, 1, ElementType::f32});
    const DeviceArray grey = without_hot_pixels(stream, to_grey(stream, part));
    download(stream, crops.factor == 1 ? grey : resize(stream, grey, size, Interpolation::area), image);
  });
  return crops;
}

}  // namespace

std::vector<TileLink> refine_links(Stream& stream, PhotoStore& store, std::span<const Tile> tiles,
                                   std::span<const TileLink> links) {
  constexpr std::size_t batch_size = 32;
  std::vector<TileLink> refined;
  for (std::size_t first = 0; first < links.size(); first += batch_size) {
    const std::span<const TileLink> batch = links.subspan(first, std::min(batch_size, links.size() - first));
    std::vector<Crops> crops;
    for (const TileLink& link : batch)
      crops.push_back(fetch_crops(stream, store, tiles[link.a], tiles[link.b], link));
    stream.synchronize();
    std::vector<std::optional<TileLink>> found(batch.size());
    parallel_for(static_cast<int>(batch.size()), [&](int i) { found[i] = refine(crops[i], batch[i]); });
    for (const std::optional<TileLink>& link : found) {
      if (link) refined.push_back(*link);
    }
  }
  return refined;
}

}  // namespace pixmoor
