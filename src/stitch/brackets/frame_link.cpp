// The frames are made to look alike by matching their histograms (Grossberg and Nayar, "Determining the
// Camera Response from Images: What Is Knowable?", 2003). A polynomial is then fitted to their optical flow,
// by iteratively reweighted least squares, so that what moved in the scene does not count.
#include "stitch/brackets/frame_link.h"

#include "base/median.h"
#include "base/parallel.h"
#include "colour/colour_space.h"
#include "estimators/linear_solvers.h"
#include "imgproc/geometry/shrink.h"
#include "pixmoor/flow.h"
#include "stitch/brackets/stillness.h"

namespace pixmoor {
namespace {

constexpr double working_diagonal = 1400;
// Values beyond these are black or clipped.
constexpr float darkest = 4.0F / 255;
constexpr float brightest = 245.0F / 255;

std::array<double, 10> monomials(Point place) {
  const double x = 2 * place.x - 1;
  const double y = 2 * place.y - 1;
  return {1, x, y, x * x, x * y, y * y, x * x * x, x * x * y, x * y * y, y * y * y};
}

/// The green of both frames, at the mean of their tones, and flat wherever either is black or clipped.
std::array<Image, 2> equalised(const std::array<const Raster<Values>*, 2>& frames) {
  std::array<std::vector<float>, 2> sorted;
  for (int side = 0; side < 2; ++side) {
    for (std::size_t i = 0; i < frames[side]->cells.size(); i += 1 + frames[side]->cells.size() / 50021)
      sorted[side].push_back(frames[side]->cells[i][1]);
    std::ranges::sort(sorted[side]);
  }
  const auto last =
      std::max<std::ptrdiff_t>(0, std::ranges::upper_bound(sorted[1], brightest) - sorted[1].begin() - 1);
  const auto first = std::min(last, std::ranges::lower_bound(sorted[0], darkest) - sorted[0].begin());
  std::array<Image, 2> greys;
  for (int side = 0; side < 2; ++side) {
    const Curve curve([&](double value) {
      // Half a level either way takes in all the samples of one level.
      const auto rank = [&](double bound) {
        return std::ranges::lower_bound(sorted[side], bound) - sorted[side].begin();
      };
      const auto middle = std::clamp((rank(value - 0.002) + rank(value + 0.002)) / 2, first, last);
      return (sorted[0][middle] + sorted[1][middle]) / 2;
    });
    greys[side] = Image({frames[side]->width, frames[side]->height, 1, ElementType::f32});
    std::ranges::transform(frames[side]->cells, greys[side].row<float>(0),
                           [&](const Values& values) { return static_cast<float>(curve(values[1])); });
  }
  return greys;
}

/// The flow of one textured place, in pixels.
struct Shift {
  Point place;
  Point offset;
};

std::vector<Shift> find_shifts(Stream& stream, const Image& from, const Image& to) {
  constexpr int step = 8;
  const Image flow = to_host(
      stream, optical_flow(stream, {upload(stream, from), upload(stream, to)}, {.finest_level = 0}).vectors);
  std::vector<Shift> shifts;
  for (int y = step; y + step < from.height(); y += step) {
    for (int x = step; x + step < from.width(); x += step) {
      // The structure tensor's smaller eigenvalue tells whether the place can be followed both ways.
      std::array<double, 3> tensor{};
      for (int i = 0; i < step * step; ++i) {
        const float* pixel = from.row<float>(y + i / step - step / 2) + x + i % step - step / 2;
        const double across = pixel[1] - pixel[-1];
        const double down = pixel[from.width()] - pixel[-from.width()];
        tensor = {tensor[0] + across * across, tensor[1] + across * down, tensor[2] + down * down};
      }
      const double weaker = (tensor[0] + tensor[2]) / 2 - std::hypot((tensor[0] - tensor[2]) / 2, tensor[1]);
      if (weaker < std::pow(step * 4.0 / 255, 2)) continue;
      const float* vector = flow.row<float>(y) + 2 * x;
      shifts.push_back({{(x + 0.5) / from.width(), (y + 0.5) / from.height()}, {vector[0], vector[1]}});
    }
  }
  return shifts;
}

/// Returns the share of the shifts that the motion explains.
double fit_motion(std::span<const Shift> shifts, Point size, FrameLink& link) {
  const auto miss = [&](const Shift& shift) {
    const Point there = link.to_darker(shift.place);
    return squared_distance({(there.x - shift.place.x) * size.x, (there.y - shift.place.y) * size.y},
                            shift.offset);
  };
  for (const auto axis : {&Point::x, &Point::y}) {
    std::vector<double> offsets;
    for (const Shift& shift : shifts) offsets.push_back(shift.offset.*axis / size.*axis);
    link.motion[0].*axis = median_of(offsets);
  }
  for (const double scale : {8.0, 4.0, 2.0, 1.0, 0.6, 0.4, 0.4}) {
    std::array equations{NormalEquations(10), NormalEquations(10)};
    for (const Shift& shift : shifts) {
      const double weight = std::pow(1 + miss(shift) / (scale * scale), -2);
      const std::array<double, 10> terms = monomials(shift.place);
      for (int i = 0; i < 10; ++i) {
        equations[0].rhs[i] += weight * terms[i] * shift.offset.x / size.x;
        equations[1].rhs[i] += weight * terms[i] * shift.offset.y / size.y;
        for (int k = 0; k <= i; ++k)
          equations[0].at(i, k) = equations[1].at(i, k) += weight * terms[i] * terms[k];
      }
    }
    for (int axis = 0; axis < 2; ++axis) {
      // The higher terms stay near 0 where only a small part of the frame can be followed.
      for (int i = 0; i < 10; ++i)
        equations[axis].at(i, i) += i == 0 ? 1e-6 : i < 3 ? 0.02 : i < 6 ? 0.1 : 0.5;
      const std::vector<double> solution = equations[axis].solve().value_or(std::vector<double>(10));
      for (int i = 0; i < 10; ++i) (axis == 0 ? link.motion[i].x : link.motion[i].y) = solution[i];
    }
  }
  return static_cast<double>(
             std::ranges::count_if(shifts, [&](const Shift& shift) { return miss(shift) < 2; })) /
         static_cast<double>(shifts.size());
}

/// The mean of the 3 x 3 pixels round a place, and the largest range of a channel among them.
std::optional<std::pair<Values, float>> patch_at(const Raster<Values>& frame, Point place) {
  const auto x = static_cast<int>(std::floor(place.x * frame.width));
  const auto y = static_cast<int>(std::floor(place.y * frame.height));
  if (x < 1 || y < 1 || x + 1 >= frame.width || y + 1 >= frame.height) return std::nullopt;
  std::pair<Values, float> patch{};
  for (int c = 0; c < 3; ++c) {
    std::array<float, 9> values{};
    for (int i = 0; i < 9; ++i) patch.first[c] += (values[i] = frame.at(x + i % 3 - 1, y + i / 3 - 1)[c]) / 9;
    patch.second = std::max(patch.second, std::ranges::max(values) - std::ranges::min(values));
  }
  return patch;
}

// Each tone gets its smoothest places, so that a wide sky does not crowd out the rest of the response. Those
// that are black in the darker frame stay, or only the noise's upper half would.
void gather_samples(const Raster<Values>& darker, const Raster<Values>& brighter, FrameLink& link) {
  constexpr int tones = 32;
  constexpr std::size_t per_tone = 80;
  constexpr int step = 4;
  std::array<std::vector<std::pair<float, std::pair<Values, Values>>>, tones> by_tone;
  for (int y = 1; y < brighter.height; y += step) {
    for (int x = 1; x < brighter.width; x += step) {
      const Point place{(x + 0.5) / brighter.width, (y + 0.5) / brighter.height};
      const auto bright = patch_at(brighter, place);
      const auto dark = patch_at(darker, link.to_darker(place));
      if (!bright || !dark || std::ranges::max(bright->first) > brightest) continue;
      const float roughness =
          std::max(bright->second / (bright->first[1] + 0.1F), dark->second / (dark->first[1] + 0.1F));
      if (roughness < 0.4F)
        by_tone[static_cast<int>(bright->first[1] * tones)].push_back(
            {roughness, {dark->first, bright->first}});
    }
  }
  for (auto& found : by_tone) {
    std::ranges::sort(found);
    found.resize(std::min(found.size(), std::max(per_tone, found.size() / 2)));
    for (std::size_t i = 0; i < found.size(); i += 1 + found.size() / (per_tone + 1))
      link.samples.push_back(found[i].second);
  }
}

}  // namespace

Raster<Values> fetch_frame(Stream& stream, const DeviceArray& pixels, double white) {
  const double scale = std::min(1.0, working_diagonal / std::hypot(pixels.width(), pixels.height()));
  const auto scaled = [&](int side) { return std::max(1, static_cast<int>(std::lround(side * scale))); };
  const Image small = to_host(
      stream, shrink(stream, pixels, {scaled(pixels.width()), scaled(pixels.height()), 3, ElementType::u16}));
  const auto unit = static_cast<float>(1 / (pixels.shape().type == ElementType::u8 ? 65535 : white));
  Raster<Values> frame{small.width(), small.height(),
                       std::vector<Values>(static_cast<std::size_t>(small.width()) * small.height())};
  parallel_for(small.height(), [&](int y) {
    for (int i = 0; i < 3 * small.width(); ++i)
      frame.at(i / 3, y)[i % 3] = std::min(1.0F, unit * static_cast<float>(small.row<std::uint16_t>(y)[i]));
  });
  return frame;
}

Point FrameLink::to_darker(Point place) const {
  const std::array<double, 10> terms = monomials(place);
  for (int i = 0; i < 10; ++i) place = {place.x + terms[i] * motion[i].x, place.y + terms[i] * motion[i].y};
  return place;
}

Point FrameLink::to_brighter(Point place) const {
  Point guess = place;
  for (int i = 0; i < 5; ++i) {
    const Point there = to_darker(guess);
    guess = {guess.x + place.x - there.x, guess.y + place.y - there.y};
  }
  return guess;
}

std::optional<FrameLink> link_frames(Stream& stream, const Raster<Values>& darker,
                                     const Raster<Values>& brighter) {
  constexpr std::size_t enough_to_fit = 8;
  constexpr std::size_t enough_to_judge = 200;
  // Wind in the leaves can move the rest.
  constexpr double least_share = 0.25;
  FrameLink link;
  const auto [to, from] = equalised({&darker, &brighter});
  const std::vector<Shift> shifts = find_shifts(stream, from, to);
  if (shifts.size() >= enough_to_fit) {
    const double share = fit_motion(shifts, {1.0 * darker.width, 1.0 * darker.height}, link);
    if (share < least_share && shifts.size() >= enough_to_judge) return std::nullopt;
    if (share < least_share) link.motion = {};
  }
  gather_samples(darker, brighter, link);
  link.stillness = find_stillness(from, to, [&](Point place) { return link.to_darker(place); });
  return link;
}

}  // namespace pixmoor
