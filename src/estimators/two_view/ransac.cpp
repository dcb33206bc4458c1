// Locally optimised RANSAC for any model of two views (Chum, Matas and Kittler, "Locally Optimized RANSAC",
// DAGM 2003). It maximises the support, the sum of (1 - e^2 / t^2)^3 over the errors e within the threshold
// t. Every other sample comes from a growing pool of the most distinctive matches, in the manner of PROSAC
// (Chum and Matas, CVPR 2005). Scoring stops once a matrix is unlikely to beat the best sample's (Capel, "An
// Effective Bail-out Test for RANSAC Consensus Scoring", BMVC 2005).
#include "estimators/two_view/ransac.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "base/checkpoint.h"
#include "estimators/two_view/refinement.h"

namespace pixmoor {
namespace {

// Local optimisation costs as much as many samples, so only the best of each round gets it.
constexpr int round_size = 16;

class Sampler {
 public:
  Sampler(MatchSpan matches, int sample_size, SeededRandom& random)
      : matches_(matches), size_(sample_size), random_(random) {}

  bool is_guided(int number) const { return number % 2 == 1 && !best_first_.empty(); }

  MatchSpan draw(int number) {
    // Easy pairs end after one round, and so are never sorted.
    if (number == round_size) rank();
    const bool guided = is_guided(number);
    const std::size_t pool = guided ? grow_pool(number) : matches_.size();
    std::array<std::size_t, TwoViewModel::max_sample_size> chosen{};
    for (std::size_t i = 0; i < size_;) {
      chosen[i] = random_.below(pool);
      if (std::count(chosen.begin(), chosen.begin() + i, chosen[i]) > 0) continue;
      sample_[i] = matches_[guided ? best_first_[chosen[i]].second : chosen[i]];
      ++i;
    }
    return {sample_.data(), size_};
  }

 private:
  void rank() {
    const auto [least, most] = std::ranges::minmax(matches_, {}, &Correspondence::ambiguity);
    if (least.ambiguity == most.ambiguity) return;
    for (std::size_t i = 0; i < matches_.size(); ++i) best_first_.emplace_back(matches_[i].ambiguity, i);
  }

  // The pool seldom grows to hold most of the matches, so they are sorted as it does.
  std::size_t grow_pool(int number) {
    const std::size_t pool = std::min(best_first_.size(), 2 * size_ + number / 8);
    if (pool > sorted_) {
      const auto first = best_first_.begin() + static_cast<std::ptrdiff_t>(sorted_);
      sorted_ = std::min(best_first_.size(), 8 * pool);
      const auto last = best_first_.begin() + static_cast<std::ptrdiff_t>(sorted_);
      std::nth_element(first, last, best_first_.end());
      std::sort(first, last);
    }
    return pool;
  }

  MatchSpan matches_;
  std::size_t size_;
  SeededRandom& random_;
  std::vector<std::pair<double, std::size_t>> best_first_;
  std::size_t sorted_ = 0;
  std::array<Correspondence, TwoViewModel::max_sample_size> sample_;
};

class Scorer {
 public:
  Scorer(const TwoViewModel& model, MatchSpan matches, double threshold)
      : model_(model),
        count_(static_cast<float>(matches.size())),
        per_error_(static_cast<float>(1 / (threshold * threshold))),
        blocks_((matches.size() + MatchBlock::size - 1) / MatchBlock::size) {
    blocks_.back().ax.fill(std::numeric_limits<float>::quiet_NaN());
    for (std::size_t i = 0; i < matches.size(); ++i) {
      MatchBlock& block = blocks_[i / MatchBlock::size];
      block.ax[i % MatchBlock::size] = static_cast<float>(matches[i].a.x);
      block.ay[i % MatchBlock::size] = static_cast<float>(matches[i].a.y);
      block.bx[i % MatchBlock::size] = static_cast<float>(matches[i].b.x);
      block.by[i % MatchBlock::size] = static_cast<float>(matches[i].b.y);
    }
  }

  /// Gives no support to a matrix that falls well behind `to_beat`.
  Hypothesis score(const Matrix3& matrix, double to_beat = 0) {
    // The root of a count has a standard deviation of a half, whatever its mean.
    constexpr float margin = 1.3F;
    const float per_block = static_cast<float>(to_beat) / count_ * MatchBlock::size;
    std::array<float, 9> entries{};
    std::ranges::transform(matrix.values, entries.begin(),
                           [](double value) { return static_cast<float>(value); });
    Hypothesis scored{matrix};
    float expected = 0;
    // Each call starts where the last one stopped, or one poor block would reject every good matrix.
    for (std::size_t seen = 0; seen < blocks_.size(); ++seen) {
      next_ = next_ + 1 < blocks_.size() ? next_ + 1 : 0;
      add_block(scored, model_.squared_errors(entries, blocks_[next_]));
      if (next_ + 1 < blocks_.size()) expected += per_block;
      if (std::sqrt(expected) - std::sqrt(static_cast<float>(scored.support)) > margin) return {};
    }
    return scored;
  }

 private:
  void add_block(Hypothesis& scored, MatchBlock::Column errors) const {
    int inliers = 0;
    for (float& error : errors) {
      const float closeness = tukey_closeness(error * per_error_);
      inliers += closeness > 0 ? 1 : 0;
      error = closeness * closeness * closeness;
    }
    // Four sums side by side can be vectorised.
    std::array<float, 4> sums{};
    for (std::size_t i = 0; i < errors.size(); i += sums.size()) {
      for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += errors[i + k];
    }
    scored.support += (sums[0] + sums[1]) + (sums[2] + sums[3]);
    scored.inliers += inliers;
  }

  const TwoViewModel& model_;
  float count_;
  float per_error_;
  std::vector<MatchBlock> blocks_;
  std::size_t next_ = 0;
};

/// How many samples make it unlikely that every one of them held an outlier.
int samples_needed(int inliers, int count, int sample_size, const RansacOptions& options) {
  double all_inliers = 1;
  for (int i = 0; i < sample_size; ++i)
    all_inliers *= std::max(inliers - i, 0) / static_cast<double>(count - i);
  const double needed = std::log1p(-options.confidence) / std::log1p(-std::clamp(all_inliers, 1e-12, 0.999));
  return static_cast<int>(std::min<double>(std::ceil(needed), options.max_samples));
}

}  // namespace

// A matrix from a minimal sample is accurate only near it, so the cutoff starts wide and shrinks.
Matrix3 optimise_locally(const TwoViewModel& model, const Matrix3& start, MatchSpan matches,
                         double threshold) {
  const std::size_t enough_matches = 24 * static_cast<std::size_t>(model.sample_size());
  Matrix3 matrix = start;
  for (const double factor : {4.0, 2.5, 1.5}) {
    MatchList near = matches_within(model, matrix, matches, factor * threshold, enough_matches);
    for (Correspondence& match : near) match.sigma = 1;
    matrix = refine(model, matrix, near, factor * threshold, {.max_iterations = 2, .tolerance = 1e-2});
  }
  return matrix;
}

double support_of(const TwoViewModel& model, const Matrix3& matrix, MatchSpan matches, double threshold) {
  return Scorer(model, matches, threshold).score(matrix).support;
}

RansacResult ransac(const TwoViewModel& model, MatchSpan matches, const RansacOptions& options,
                    SeededRandom& random) {
  const int count = static_cast<int>(matches.size());
  if (count < model.sample_size()) return {};
  // Uniform samples are unlikely to find a model with a smaller share of inliers than the root below, so they
  // are not scored to the end if they have much less.
  const double hopeless = 0.2 * count * std::pow(options.max_samples, -1.0 / model.sample_size());
  Scorer scorer(model, matches, options.threshold);
  Sampler sampler(matches, model.sample_size(), random);
  RansacResult result;
  Hypothesis best_sample;
  std::vector<Matrix3> solutions;
  for (int needed = options.max_samples; result.samples < needed;) {
    if (result.samples % (256 * round_size) == 0) checkpoint();
    const double support_before = best_sample.support;
    for (int i = 0; i < round_size && result.samples < options.max_samples; ++i) {
      solutions.clear();
      const bool is_uniform = result.best.support > 0 && !sampler.is_guided(result.samples);
      model.solve(sampler.draw(result.samples++), solutions);
      for (const Matrix3& matrix : solutions) {
        const Hypothesis scored =
            scorer.score(matrix, std::max(best_sample.support, is_uniform ? hopeless : 0));
        if (scored.support > best_sample.support) best_sample = scored;
      }
    }
    if (best_sample.support == support_before) continue;
    const Hypothesis refined =
        scorer.score(optimise_locally(model, best_sample.matrix, matches, options.threshold));
    result.best = std::ranges::max({result.best, best_sample, refined}, {}, &Hypothesis::support);
    needed = samples_needed(result.best.inliers, count, model.sample_size(), options);
  }
  return result;
}

}  // namespace pixmoor
