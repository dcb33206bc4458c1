// Prints src/features/orb/orb_pattern.inc. Of many random tests, it takes one at a time the test that best
// tells corners from their look-alikes, given those that it has. The pictures are overlapping random shapes,
// whose statistics are like those of photos. Descriptors that were stored match only those of the same
// pattern.
#include <fmt/format.h>

#include <bit>
#include <bitset>
#include <random>

#include "base/parallel.h"
#include "features/orb/orb.h"
#include "synthetic/scene.h"

namespace pixmoor {
namespace {

constexpr int candidate_count = 32 * orb_tests;
constexpr int side = 640;

class Random {
 public:
  /// The standard's distributions differ among libraries.
  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_()) / 0x1p32;
  }
  int below(std::size_t count) { return static_cast<int>(engine_() % count); }

 private:
  std::mt19937 engine_{1};
};

Image paint_leaves(Random& random) {
  constexpr int size = 3 * side;
  Image leaves = paint_pixels(size, size, [](int, int) { return Vector3{128, 128, 128}; });
  const double smallest = random.between(3, 9);
  for (int i = 0; i < 1.5 * size * size / smallest / smallest / 8; ++i) {
    const double radius = smallest / std::sqrt(random.between(0.001, 1));
    const Point centre{random.between(0, size), random.between(0, size)};
    const double turn = random.between(0, pi);
    const double narrowing = std::exp(random.between(0, 1.5));
    const double grey = random.between(20, 235);
    const double slope = random.between(-20, 20);
    const bool is_round = random.below(2) == 0;
    const auto from = [&](double middle) { return std::max(0, static_cast<int>(middle - 1.5 * radius)); };
    const Point axis{std::cos(turn) / radius, std::sin(turn) / radius};
    for (int y = from(centre.y); y < std::min<double>(size, centre.y + 1.5 * radius); ++y) {
      for (int x = from(centre.x); x < std::min<double>(size, centre.x + 1.5 * radius); ++x) {
        const double u = (x - centre.x) * axis.x + (y - centre.y) * axis.y;
        const double v = ((y - centre.y) * axis.x - (x - centre.x) * axis.y) * narrowing;
        if ((is_round ? u * u + v * v : std::max(u * u, v * v)) < 1)
          std::fill_n(leaves.row(y) + 3 * x, 3, grey + slope * u);
      }
    }
  }
  return leaves;
}

struct Seen {
  std::vector<Point> places;  // in the leaves
  std::vector<double> sizes;
  std::vector<std::bitset<candidate_count>> bits;
};

Seen look_at(Stream& stream, const Image& leaves, const std::vector<OrbTest>& candidates, Random& random) {
  const double zoom = random.between(1.6, 2.1);
  const double slant = random.between(0.72, 1);
  const Matrix3 to_leaves =
      rotation_about({0, 0, random.between(0, 2 * pi)}) * Matrix3{{zoom, 0, 0, 0, zoom * slant, 0, 0, 0, 1}};
  const auto place = [&](double x, double y) {
    const Vector3 moved = to_leaves * Vector3{x - side / 2.0, y - side / 2.0, 1};
    return Point{moved.x + leaves.width() / 2.0, moved.y + leaves.height() / 2.0};
  };
  const Image view({side, side});
  for (int i = 0; i < side * side; ++i) {
    const int row = i / side;
    double sum = 0;
    for (const Point step :
         {Point{-0.5, -0.2}, Point{0.2, -0.5}, Point{0.5, 0.2}, Point{-0.2, 0.5}, Point{0, 0}}) {
      const Point at = place(i % side + step.x, row + step.y);
      sum += leaves.row(static_cast<int>(at.y + 0.5))[3 * static_cast<int>(at.x + 0.5)];
    }
    view.row(0)[i] = static_cast<std::uint8_t>(std::clamp(sum / 5 + random.between(-5, 5), 0.0, 255.0));
  }
  Seen seen;
  for (int first = 0; first < candidate_count; first += orb_tests) {
    const Features found =
        orb(stream, upload(stream, view), {.pattern = {&candidates[first], &candidates[first] + orb_tests}});
    const Image descriptors = to_host(stream, found.descriptors(stream));
    seen.bits.resize(descriptors.height());
    for (int i = 0; i < descriptors.height(); ++i) {
      for (int k = 0; k < orb_tests; ++k)
        seen.bits[i][first + k] = (descriptors.row(i)[k / 8] >> k % 8 & 1) != 0;
    }
    for (const Keypoint& keypoint : first == 0 ? found.keypoints(stream) : std::vector<Keypoint>()) {
      seen.places.push_back(place(keypoint.x, keypoint.y));
      seen.sizes.push_back(keypoint.size * zoom * std::sqrt(slant));
    }
  }
  return seen;
}

/// Corners that are seen twice: entries 2 i and 2 i + 1 are one.
std::vector<std::bitset<candidate_count>> gather_pairs(const std::vector<OrbTest>& candidates,
                                                       Random& random) {
  Stream stream(Device::open("cpu"));
  std::vector<std::bitset<candidate_count>> pairs;
  while (pairs.size() < 40000) {
    const Image leaves = paint_leaves(random);
    const Seen a = look_at(stream, leaves, candidates, random);
    const Seen b = look_at(stream, leaves, candidates, random);
    for (std::size_t i = 0; i < a.places.size(); ++i) {
      for (std::size_t k = 0; k < b.places.size(); ++k) {
        if (std::sqrt(squared_distance(a.places[i], b.places[k])) > a.sizes[i] / 16 ||
            std::abs(std::log(a.sizes[i] / b.sizes[k])) > 0.12)
          continue;
        pairs.insert(pairs.end(), {a.bits[i], b.bits[k]});
        break;
      }
    }
  }
  return pairs;
}

void train() {
  Random random;
  std::vector<OrbTest> candidates(candidate_count);
  for (OrbTest& test : candidates) {
    do {
      for (int& value : test) value = random.below(37) - 18;
    } while (std::max(std::hypot(test[0], test[1]), std::hypot(test[2], test[3])) > 18);
  }
  const auto pairs = gather_pairs(candidates, random);
  std::vector<std::array<std::uint64_t, orb_tests / 64>> codes(pairs.size());
  const auto distance = [&](int a, int b) {
    int sum = 0;
    for (std::size_t i = 0; i < codes[a].size(); ++i) sum += std::popcount(codes[a][i] ^ codes[b][i]);
    return sum;
  };
  for (int bit = 0; bit < orb_tests; ++bit) {
    std::vector<int> gains(candidate_count);
    for (int own = 0; own < std::ssize(pairs); own += 2) {
      int rival = own;
      for (int i = 0, least = orb_tests + 1; i < 300; ++i) {
        const int other = random.below(pairs.size());
        if (std::abs(other - own) > 2 && distance(own, other) < least) least = distance(own, rival = other);
      }
      // Pairs that are safe, or past saving, teach nothing.
      if (std::abs(distance(own, rival) - distance(own, own + 1) - bit / 32) > 2 + bit / 10) continue;
      const auto differs = pairs[own] ^ pairs[rival];
      const auto slips = pairs[own] ^ pairs[own + 1];
      for (int i = 0; i < candidate_count; ++i)
        gains[i] += static_cast<int>(differs[i]) - static_cast<int>(slips[i]);
    }
    const auto best = std::ranges::max_element(gains) - gains.begin();
    for (std::size_t i = 0; i < pairs.size(); ++i)
      codes[i][bit / 64] |= static_cast<std::uint64_t>(pairs[i][best]) << bit % 64;
    const OrbTest& test = candidates[best];
    fmt::print("{{{}, {}, {}, {}}},{}", test[0], test[1], test[2], test[3], bit % 4 == 3 ? "\n" : " ");
  }
}

}  // namespace
}  // namespace pixmoor

int main() try { pixmoor::train(); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
