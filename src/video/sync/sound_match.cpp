#include "video/sync/sound_match.h"

#include <complex>
#include <numbers>
#include <unsupported/Eigen/FFT>

#include "base/checkpoint.h"
#include "base/median.h"

namespace pixmoor {
namespace {

using Index = std::ptrdiff_t;
using Spectrum = std::vector<std::complex<float>>;

constexpr Index block = 512;
constexpr Index hop = block / 2;
// About 4 s. In that time, clocks that differ by 60 ppm part by one sample.
constexpr Index probe_length = 16384;
constexpr double most_drift = 1e-3;
// Sound that comes from elsewhere in the room may reach the microphones this many seconds further apart.
constexpr double scatter = 0.03;

/// Transforms of real samples, whose spectra hold only the first half.
class Fourier {
 public:
  Spectrum forward(const std::vector<float>& samples) {
    Spectrum spectrum(samples.size() / 2 + 1);
    fft_.fwd(spectrum.data(), samples.data(), static_cast<int>(samples.size()));
    return spectrum;
  }
  std::vector<float> inverse(const Spectrum& spectrum) {
    std::vector<float> samples(2 * spectrum.size() - 2);
    fft_.inv(samples.data(), spectrum.data(), static_cast<int>(samples.size()));
    const float scale = 1 / static_cast<float>(samples.size());
    for (float& sample : samples) sample *= scale;
    return samples;
  }

 private:
  Eigen::FFT<float>::impl_type fft_;
};

/// Makes a block's spectrum flat, and returns its level. That is 0 for silence and for a few pure tones.
float flatten(Spectrum& spectrum) {
  // Wind and handling are heard below 100 Hz, and by one microphone only.
  constexpr Index lowest = 100 * block / Sound::rate;
  constexpr float quietest = 1e-4F;
  constexpr float fewest_bins = 16;
  // What lies 50 dB below the loudest bin may be only the codec's noise round it, and is not raised.
  constexpr float depth = 0.003F;
  float floor = 0;
  for (const std::complex<float> bin : spectrum) floor = std::max(floor, depth * std::sqrt(std::norm(bin)));
  if (!(floor > depth * quietest && std::isfinite(floor))) return 0;
  std::fill_n(spectrum.begin(), lowest, 0);
  float bins = 0;
  float level = 0;
  for (std::complex<float>& bin : spectrum) {
    const float size = std::sqrt(std::norm(bin));
    bin /= size + floor;
    bins += std::norm(bin);
    level += size;
  }
  return bins >= fewest_bins ? level : 0;
}

std::vector<float> excerpt(const Soundprint& print, Index begin, Index count, Index padded) {
  std::vector<float> samples(padded);
  for (Index i = std::max<Index>(0, -begin); i < std::min(count, std::ssize(print.samples) - begin); ++i)
    samples[i] = print.samples[begin + i];
  return samples;
}

struct Peak {
  Index place = 0;
  float height = 0;
};

/// The highest peak, if it stands clear of the rest. A few close ones are echoes; many are a repeating sound.
std::optional<Peak> lone_peak(const std::vector<Peak>& peaks, double rms) {
  constexpr double least_height = 7;
  constexpr double least_lead = 1.5;
  constexpr Index echo = Sound::rate / 2;
  constexpr int most_echoes = 4;
  const Peak best = std::ranges::max(peaks, {}, &Peak::height);
  if (best.height <= least_height * rms) return std::nullopt;
  int echoes = -1;
  for (const Peak& peak : peaks) {
    if (least_lead * peak.height < best.height) continue;
    if (std::abs(peak.place - best.place) > echo || ++echoes > most_echoes) return std::nullopt;
  }
  return best;
}

/// Whether a score stands out from those just beside it. Two loud bumps that have nothing to do with each
/// other give high scores too, but all along their length.
bool is_sharp(const std::vector<float>& scores, Index place) {
  constexpr Index own_width = 4;
  constexpr Index reach = 48;
  constexpr double least_height = 5;
  double energy = 0;
  for (Index away = own_width; away < reach; ++away) {
    for (const Index i : {place - away, place + away})
      energy += std::pow(scores[(i + std::ssize(scores)) % std::ssize(scores)], 2);
  }
  return std::abs(scores[place]) > least_height * std::sqrt(energy / (2 * (reach - own_width)));
}

/// Where a probe of the second sound begins in the first, looking from `from` up to `to`.
std::optional<Peak> locate(Fourier& fourier, const Soundprint& first, const Soundprint& second, Index probe,
                           Index from, Index to) {
  constexpr Index size = 4 * probe_length;
  constexpr Index step = size - probe_length;
  constexpr Index peak_width = 32;
  const Spectrum pattern = fourier.forward(excerpt(second, probe, probe_length, size));
  std::vector<Peak> peaks;
  double energy = 0;
  double count = 0;
  float highest = 0;
  bool is_highest_sharp = false;
  for (Index begin = from; begin < to; begin += step) {
    Spectrum product = fourier.forward(excerpt(first, begin, size, size));
    for (std::size_t i = 0; i < product.size(); ++i) product[i] *= std::conj(pattern[i]);
    const std::vector<float> scores = fourier.inverse(product);
    for (Index i = 0; i < std::min(step, to - begin); ++i) {
      // A microphone may be wired either way round.
      const float height = std::abs(scores[i]);
      if (i % peak_width == 0) peaks.emplace_back();
      if (height > peaks.back().height) peaks.back() = {begin + i, height};
      if (height > highest) is_highest_sharp = is_sharp(scores, i);
      highest = std::max(highest, height);
      energy += 1.0 * height * height;
      ++count;
    }
  }
  return is_highest_sharp ? lone_peak(peaks, std::sqrt(energy / count)) : std::nullopt;
}

/// Where probes begin: round the loudest moment of each part of the sound.
std::vector<Index> probes_of(const Soundprint& print) {
  constexpr Index most = 32;
  const Index blocks = std::ssize(print.levels);
  const Index part = std::max(probe_length / hop / 2, (blocks + most - 1) / most);
  const Index last = std::max<Index>(0, std::ssize(print.samples) - probe_length);
  std::vector<Index> probes;
  for (Index begin = 0; begin < blocks; begin += part) {
    const auto levels = print.levels.begin();
    const auto loudest = std::max_element(levels + begin, levels + std::min(begin + part, blocks));
    const Index probe = std::clamp<Index>((loudest - levels) * hop - probe_length / 2, 0, last);
    if (*loudest > 0 && (probes.empty() || probe > probes.back() + probe_length / 4)) probes.push_back(probe);
  }
  return probes;
}

struct Hit {
  double time;  // on the second clock
  double offset;
};

/// The largest set of hits that one lag explains.
std::vector<Hit> agreeing(const std::vector<Hit>& hits) {
  std::vector<Hit> best;
  for (const Hit& a : hits) {
    for (const Hit& b : hits) {
      const double drift = a.time == b.time ? 0 : (b.offset - a.offset) / (b.time - a.time);
      if (std::abs(drift) > most_drift) continue;
      std::vector<Hit> near;
      for (const Hit& hit : hits) {
        if (std::abs(a.offset + drift * (hit.time - a.time) - hit.offset) < scatter) near.push_back(hit);
      }
      if (near.size() > best.size()) best = near;
    }
  }
  return best;
}

// A Theil-Sen line. Over a short span, drift cannot be told from a source of sound that moves.
Lag line_through(const std::vector<Hit>& hits) {
  constexpr double shortest_span = 60;
  const double span = hits.back().time - hits.front().time;
  std::vector<double> values;
  for (const Hit& a : hits) {
    for (const Hit& b : hits) {
      if (b.time - a.time > span / 3) values.push_back((b.offset - a.offset) / (b.time - a.time));
    }
  }
  const double drift = span >= shortest_span && hits.size() >= 3 ? median_of(values) : 0;
  values.clear();
  for (const Hit& hit : hits) values.push_back(hit.offset - drift * hit.time);
  return {median_of(values), drift};
}

}  // namespace

Soundprint::Soundprint(const Sound& sound, double first_frame)
    : start(sound.start_time - first_frame), samples(sound.samples.size()) {
  // Every recording begins and ends with a click of its own.
  constexpr Index edge = 2 * hop;
  constexpr float scale = 160;
  Fourier fourier;
  std::vector<float> window(block);
  for (Index i = 0; i < block; ++i) window[i] = std::pow(std::sin(std::numbers::pi * i / block), 2);
  std::vector<float> carried(hop);
  std::vector<float> piece(block);
  float usual = 0;
  for (Index begin = 0; begin + block + edge <= std::ssize(samples); begin += hop) {
    for (Index i = 0; i < block; ++i) piece[i] = window[i] * sound.samples[begin + i];
    Spectrum spectrum = fourier.forward(piece);
    const float level = levels.emplace_back(begin < edge ? 0 : flatten(spectrum));
    piece = level > 0 ? fourier.inverse(spectrum) : std::vector<float>(block);
    if (level > 0) usual = usual > 0 ? usual * std::pow(level / usual, 0.02F) : level;
    // What is louder than usual counts for more, so that one clap outweighs seconds of hiss.
    const float gain = level > 0 ? scale * std::min(4.0F, std::sqrt(level / usual)) : 0;
    for (Index i = 0; i < hop; ++i) {
      const float value = std::clamp(carried[i] + gain * piece[i], -127.0F, 127.0F);
      samples[begin + i] = static_cast<std::int8_t>(std::lrint(value));
      carried[i] = gain * piece[hop + i];
    }
  }
}

std::optional<Lag> match_sounds(const Soundprint& first, const Soundprint& second) {
  Fourier fourier;
  std::vector<Hit> hits;
  std::vector<Hit> agreed;
  for (const Index probe : probes_of(second)) {
    checkpoint();
    const double time = second.start + (static_cast<double>(probe) + probe_length / 2.0) / Sound::rate;
    Index from = -probe_length;
    Index to = std::ssize(first.samples);
    // Once three probes agree, the rest need only follow the drift.
    if (agreed.size() >= 3) {
      const double reach = 5 + most_drift * (time - agreed.back().time);
      const double shift = agreed.back().offset + second.start - first.start;
      from = std::max<Index>(from, probe + std::lround((shift - reach) * Sound::rate));
      to = std::min<Index>(to, probe + std::lround((shift + reach) * Sound::rate));
    }
    const std::optional<Peak> peak = locate(fourier, first, second, probe, from, to);
    if (!peak) continue;
    hits.push_back(
        {time, first.start - second.start + static_cast<double>(peak->place - probe) / Sound::rate});
    agreed = agreeing(hits);
  }
  if (2 * agreed.size() <= hits.size()) return std::nullopt;
  return line_through(agreed);
}

}  // namespace pixmoor
