// Two photos belong to one exposure bracket if one is clearly brighter, and the gradients of their logarithms
// correlate at a small shift, wherever both are well exposed. The search goes from coarse to fine, so most
// pairs cost only a few microseconds.
#include "stitch/brackets/recognition.h"

#include <numeric>

#include "base/parallel.h"
#include "io/natural_order.h"
#include "pixmoor/project.h"

namespace pixmoor {
namespace {

constexpr int level_count = 3;
constexpr int finest_block = 4;  // in a thumbnail's pixels
// Levels beyond these are black or clipped.
constexpr float darkest = 3;
constexpr float brightest = 248;
// Smaller steps gain nothing from a merge, and ordinary photos that overlap closely differ by as much.
constexpr double least_stops = 0.55;

struct Gradient {
  std::array<float, 2> slopes{};
  float weight = 0;  ///< 1 where it is known.
  float stops = 0;   ///< Of the light there.
};

/// The mean green of each block.
Raster<float> greens_of(const Image& thumbnail, int block) {
  Raster<float> greens{thumbnail.width() / block, thumbnail.height() / block};
  greens.cells.resize(static_cast<std::size_t>(greens.width) * greens.height);
  for (int y = 0; y < greens.height * block; ++y) {
    const std::uint8_t* rgb = thumbnail.row(y);
    for (float& sum : std::span(greens.cells).subspan(y / block * greens.width, greens.width)) {
      int part = 0;
      for (int i = 0; i < block; ++i, rgb += 3) part += rgb[1];
      sum += static_cast<float>(part) / static_cast<float>(block * block);
    }
  }
  return greens;
}

float stops_of(const ImageInfo& photo, float green) {
  const double plain = photo.metadata.encoding.transfer == TransferCurve::linear ? 1 : 2.2;
  return static_cast<float>(photo.coding.gamma > 0 ? photo.coding.gamma : plain) *
             std::log2((green + 0.5F) / 255) +
         std::log2(static_cast<float>(photo.coding.scale));
}

// Slopes saturate, so that neither a horizon nor the rim of a round image outweighs the rest.
Raster<Gradient> gradients_of(const ImageInfo& photo, const Raster<float>& greens) {
  Raster<Gradient> gradients{greens.width, greens.height, std::vector<Gradient>(greens.cells.size())};
  const auto slope = [](float before, float after) {
    return (after - before) / (std::abs(after - before) + 0.04F * (before + after) + 0.5F);
  };
  for (int y = 1; y + 1 < greens.height; ++y) {
    for (int x = 1; x + 1 < greens.width; ++x) {
      const std::array near{greens.at(x - 1, y), greens.at(x + 1, y), greens.at(x, y - 1),
                            greens.at(x, y + 1)};
      if (std::ranges::min(near) >= darkest && std::ranges::max(near) <= brightest)
        gradients.at(x, y) = {
            {slope(near[0], near[1]), slope(near[2], near[3])}, 1, stops_of(photo, greens.at(x, y))};
    }
  }
  return gradients;
}

struct Signature {
  Signature() = default;
  explicit Signature(const ImageInfo& photo) {
    for (int level = 0; level < level_count; ++level) {
      Raster<float> greens = greens_of(photo.thumbnail, finest_block << level);
      pyramid[level] = gradients_of(photo, greens);
      if (level > 0 || greens.cells.empty()) continue;
      std::ranges::sort(greens.cells);
      for (int i = 0; i < std::ssize(stops); ++i) {
        const float green = greens.cells[(2 * i + 1) * greens.cells.size() / (2 * stops.size())];
        stops[i] = stops_of(photo, green);
        is_usable[i] = green >= darkest && green <= brightest;
        mean_stops += stops[i] / static_cast<double>(stops.size());
      }
    }
  }

  bool is_blank() const { return std::ranges::count(is_usable, true) <= std::ssize(is_usable) / 8; }

  std::array<Raster<Gradient>, level_count> pyramid;
  std::array<float, 64> stops{};  ///< Quantiles of its light.
  std::array<bool, 64> is_usable{};
  double mean_stops = 0;
};

/// How much brighter b is, at the quantiles that both can measure.
double stops_between(const Signature& a, const Signature& b) {
  double sum = 0;
  int count = 0;
  for (std::size_t i = 0; i < a.stops.size(); ++i) {
    if (!a.is_usable[i] || !b.is_usable[i]) continue;
    sum += b.stops[i] - a.stops[i];
    ++count;
  }
  return count > 0 ? sum / count : b.mean_stops - a.mean_stops;
}

struct Agreement {
  double correlation = -1;  ///< The lower of those across and down.
  double count = 0;
  double stops = 0;  ///< How much brighter the second is.
};

Agreement agreement_at(const Raster<Gradient>& a, const Raster<Gradient>& b, int shift_x, int shift_y) {
  float count = 0;
  float stops = 0;
  std::array<std::array<float, 5>, 2> sums{};
  for (int y = std::max(0, -shift_y); y < std::min(a.height, a.height - shift_y); ++y) {
    for (int x = std::max(0, -shift_x); x < std::min(a.width, a.width - shift_x); ++x) {
      const Gradient& first = a.at(x, y);
      const Gradient& second = b.at(x + shift_x, y + shift_y);
      if (first.weight * second.weight == 0) continue;
      ++count;
      stops += second.stops - first.stops;
      for (int axis = 0; axis < 2; ++axis) {
        const float p = first.slopes[axis];
        const float q = second.slopes[axis];
        sums[axis] = {sums[axis][0] + p, sums[axis][1] + q, sums[axis][2] + p * p, sums[axis][3] + q * q,
                      sums[axis][4] + p * q};
      }
    }
  }
  Agreement agreement{1, count, stops / std::max(count, 1.0F)};
  for (const auto& [p, q, pp, qq, pq] : sums) {
    const double spread = std::sqrt(std::max(0.0F, (count * pp - p * p) * (count * qq - q * q)));
    agreement.correlation =
        std::min(agreement.correlation, (count * pq - p * q) / (spread + 1e-3 * count * count + 1e-9));
  }
  return agreement;
}

/// Whether b shows the view of a, and is clearly brighter there.
bool is_brighter_frame(const Signature& a, const Signature& b) {
  constexpr double too_few = 24;
  constexpr double enough_to_lead = 70;
  std::array<int, 2> middle{};
  Agreement best;
  for (int level = level_count - 1, radius = 1; level >= 0; --level) {
    std::array shift = middle;
    best = {};
    for (int y = middle[1] - radius; y <= middle[1] + radius; ++y) {
      for (int x = middle[0] - radius; x <= middle[0] + radius; ++x) {
        const Agreement agreement = agreement_at(a.pyramid[level], b.pyramid[level], x, y);
        if (agreement.count < too_few || agreement.correlation <= best.correlation) continue;
        best = agreement;
        shift = {x, y};
      }
    }
    const bool leads = best.count >= enough_to_lead;
    if (leads && best.correlation < 0.25) return false;
    if (leads) middle = shift;
    middle = {2 * middle[0], 2 * middle[1]};
    radius = leads ? 1 : radius + 1;
  }
  // Unrelated views reach about 0.2, and more by chance if few places count.
  return best.count > 0 && best.correlation > 0.4 + 2.5 / std::sqrt(best.count) && best.stops > least_stops;
}

/// The coarsest slopes of a photo, as a vector of one length. Sums of their products fit an int.
std::vector<std::int16_t> gist_of(const Signature& signature) {
  const std::vector<Gradient>& cells = signature.pyramid.back().cells;
  float squares = 1e-6F;
  for (const Gradient& cell : cells)
    squares += cell.slopes[0] * cell.slopes[0] + cell.slopes[1] * cell.slopes[1];
  std::vector<std::int16_t> gist;
  for (const Gradient& cell : cells) {
    for (const float slope : cell.slopes)
      gist.push_back(static_cast<std::int16_t>(slope * 16384 / std::sqrt(squares)));
  }
  return gist;
}

/// For each photo, the others to compare it with. In a large set those are its neighbours by name, and the
/// photos that are most like it without any shift.
std::vector<std::vector<int>> shortlist_frames(std::span<const int> by_name,
                                               std::span<const Signature> signatures) {
  constexpr int max_exhaustive = 128;
  constexpr int reach = 10;  // longer than any bracket
  const int count = static_cast<int>(by_name.size());
  if (count <= max_exhaustive) return {by_name.size(), {by_name.begin(), by_name.end()}};
  std::vector<std::vector<std::int16_t>> gists(count);
  parallel_for(count, [&](int i) { gists[i] = gist_of(signatures[by_name[i]]); });
  std::vector<std::vector<int>> others(count);
  parallel_for(count, [&](int i) {
    std::vector<std::pair<int, int>> likeness;
    for (int k = 0; k < count && !gists[i].empty(); ++k) {
      if (std::abs(i - k) <= reach) {
        others[by_name[i]].push_back(by_name[k]);
      } else if (gists[k].size() == gists[i].size()) {
        likeness.emplace_back(std::inner_product(gists[i].begin(), gists[i].end(), gists[k].begin(), 0), k);
      }
    }
    const auto end = likeness.begin() + std::min<std::ptrdiff_t>(2 * reach, std::ssize(likeness));
    std::ranges::partial_sort(likeness, end, std::greater());
    for (auto best = likeness.begin(); best != end; ++best)
      others[by_name[i]].push_back(by_name[best->second]);
  });
  return others;
}

std::vector<int> order_by_name(std::span<const ImageInfo* const> photos) {
  std::vector<std::string> keys;
  for (const ImageInfo* photo : photos) keys.push_back(natural_order_key(photo->name));
  std::vector<int> order(photos.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int i) -> const std::string& { return keys[i]; });
  return order;
}

// A frame that is nearly all black or white shows little by which to know it. If the files go in runs as
// long as the longest stack, and no stack straddles two of them, it joins the stack of its run.
void adopt_stray_frames(std::span<const int> order, std::span<const Signature> signatures,
                        const MayStack& is_candidate, std::vector<int>& labels) {
  const int count = static_cast<int>(order.size());
  std::vector<int> sizes(count);
  for (const int label : labels) ++sizes[label];
  const int longest = std::ranges::max(sizes);
  if (longest < 2) return;
  for (int length = longest; length <= longest + 4; ++length) {
    if (count % length != 0) continue;
    std::vector<int> adopted = labels;
    bool is_regular = true;
    for (int first = 0; first < count && is_regular; first += length) {
      const auto run = order.subspan(first, length);
      const int leader = std::ranges::max(
          run, {}, [&](int i) { return std::pair(sizes[labels[i]], !signatures[i].is_blank()); });
      is_regular =
          std::ranges::count(run, labels[leader], [&](int i) { return labels[i]; }) == sizes[labels[leader]];
      for (const int i : run) {
        const bool is_stray = sizes[labels[i]] < length && is_candidate(i, leader) &&
                              (signatures[i].is_blank() || (length == longest && sizes[labels[leader]] > 1));
        is_regular = is_regular && (labels[i] == labels[leader] || is_stray);
        adopted[i] = labels[leader];
      }
    }
    if (is_regular) return void(labels = adopted);
  }
}

}  // namespace

std::vector<std::vector<int>> recognise_stacks(std::span<const ImageInfo* const> photos,
                                               const MayStack& may_stack) {
  const int count = static_cast<int>(photos.size());
  const auto is_candidate = [&](int a, int b) {
    return a != b && !photos[a]->coding.is_measured() && !photos[b]->coding.is_measured() &&
           photos[a]->shape == photos[b]->shape && photos[a]->stack.planes.empty() &&
           photos[b]->stack.planes.empty() && may_stack(std::min(a, b), std::max(a, b));
  };
  std::vector<Signature> signatures(count);
  parallel_for(count, [&](int a) {
    for (int b = 0; b < count; ++b) {
      if (is_candidate(a, b)) return void(signatures[a] = Signature(*photos[a]));
    }
  });
  const std::vector<int> by_name = order_by_name(photos);
  std::vector<std::vector<int>> partners = shortlist_frames(by_name, signatures);
  parallel_for(count, [&](int a) {
    std::erase_if(partners[a], [&](int b) {
      return !(stops_between(signatures[a], signatures[b]) > least_stops / 2 && is_candidate(a, b) &&
               is_brighter_frame(signatures[a], signatures[b]));
    });
  });
  std::vector<int> labels(count);
  std::iota(labels.begin(), labels.end(), 0);
  for (int a = 0; a < count; ++a) {
    for (const int b : partners[a]) {
      if (labels[a] != labels[b]) std::ranges::replace(labels, int{labels[b]}, int{labels[a]});
    }
  }
  if (count > 0) adopt_stray_frames(by_name, signatures, is_candidate, labels);
  std::vector<std::vector<int>> stacks(count);
  for (int i = 0; i < count; ++i) stacks[labels[i]].push_back(i);
  std::erase_if(stacks, [](const std::vector<int>& stack) { return stack.size() < 2; });
  for (std::vector<int>& stack : stacks)
    std::ranges::sort(stack, {},
                      [&](int i) { return std::pair(signatures[i].mean_stops, photos[i]->fingerprint); });
  // Among single photos, a small step is a retake or the camera's own choice, which should not change the
  // look of them all.
  std::size_t stacked = 0;
  for (const std::vector<int>& stack : stacks) stacked += stack.size();
  std::erase_if(stacks, [&](const std::vector<int>& stack) {
    return 2 * stacked < photos.size() &&
           stops_between(signatures[stack.front()], signatures[stack.back()]) < 3 * least_stops;
  });
  std::ranges::sort(stacks, {}, [&](const std::vector<int>& stack) { return photos[stack[0]]->fingerprint; });
  return stacks;
}

}  // namespace pixmoor
