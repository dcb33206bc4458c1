#include "stitch/parallax/block_samples.h"

#include "base/parallel.h"
#include "imgproc/arguments.h"
#include "imgproc/geometry/shrink.h"
#include "stitch/parallax/block_samples.launch.h"
#include "stitch/thumbnail.h"

namespace pixmoor {
namespace {

using kernels::PhotoBounds;
using kernels::SampleBlock;

/// The pixels of a photo or its reduced copy, for each of its camera's.
Point scale_of(const Shape& shape, const Camera& camera) {
  return {1.0 * shape.width / camera.width, 1.0 * shape.height / camera.height};
}

// The tone is taken as one gain, which is right for the block's usual colour.
SampleBlock block_of(const BlockRequest& request, const ViewSources& sources, const Camera& camera,
                     Resolution resolution, int target) {
  const ImageInfo& photo = sources.store.info(sources.photos[request.view]);
  const Point scale =
      scale_of(resolution == Resolution::reduced ? reduced_shape(photo.shape) : photo.shape, camera);
  const Point middle{rescaled(request.middle.x, scale.x), rescaled(request.middle.y, scale.y)};
  const Point across{request.across.x * scale.x, request.across.y * scale.y};
  const Point down{request.down.x * scale.x, request.down.y * scale.y};
  const auto single = [](double value) { return static_cast<float>(value); };
  const double half = (request.side - 1) / 2.0;
  SampleBlock block{
      {single(middle.x - half * (across.x + down.x)), single(middle.y - half * (across.y + down.y))},
      {single(across.x), single(across.y)},
      {single(down.x), single(down.y)},
      {},
      {},
      target,
      request.side,
      std::abs(across.x * down.y - across.y * down.x) > 3 ? 2 : 1};
  const PhotoTone& tone = sources.tones[request.view];
  const float to_levels = photo.shape.type == ElementType::u16 ? single(255 / sources.photo_range) : 1;
  std::array<float, 3> usual = Thumbnail(photo).colour(request.middle);
  for (float& value : usual) value = std::max(value, 1.0F);
  const kernels::float4 toned = kernels::apply_tone(tone.curve, tone.gains_at(camera, request.middle),
                                                    {usual[0], usual[1], usual[2], 0});
  const std::array corrected{toned.x, toned.y, toned.z};
  for (int c = 0; c < 3; ++c) {
    block.gain[c] = corrected[c] / usual[c] * to_levels / static_cast<float>(block.taps * block.taps);
    block.offset[c] = request.level ? *request.level - corrected[c] : 0;
  }
  return block;
}

bool is_wholly_shown(const SampleBlock& block, const PhotoBounds& bounds) {
  const auto is_shown = [&](int i, int j) {
    return kernels::is_in_bounds(
        bounds, nullptr, kernels::block_position(block, static_cast<float>(i), static_cast<float>(j)));
  };
  const int last = block.side - 1;
  return bounds.mask_pitch == 0 && is_shown(0, 0) && is_shown(last, 0) && is_shown(0, last) &&
         is_shown(last, last);
}

// The compiler vectorises each loop along a row, but the one that fetches the pixels.
template <class T, int Channels>
void sample_block(const T* photo, const std::uint8_t* mask, const PhotoBounds bounds, const SampleBlock block,
                  std::uint8_t* samples) {
  constexpr int first_channel = Channels == 1 ? 1 : 0;
  const int right = bounds.channels;
  const int channel_step = right > 1 ? 1 : 0;
  const bool is_whole = is_wholly_shown(block, bounds);
  std::array<int, max_block_side> places;
  std::array<float, max_block_side> across;
  std::array<float, max_block_side> down;
  std::array<std::array<int, max_block_side>, 4> corners;
  samples += static_cast<std::size_t>(block.target) * Channels;
  for (int j = 0; j < block.side; ++j, samples += block.side * Channels) {
    std::array<std::array<float, max_block_side>, Channels> sums{};
    for (int tap = 0; tap < block.taps * block.taps; ++tap) {
      for (int i = 0; i < block.side; ++i) {
        const kernels::float4 at = kernels::tap_position(block, bounds, i, j, tap);
        places[i] = static_cast<int>(at.y) * bounds.pitch + static_cast<int>(at.x) * right;
        across[i] = at.z;
        down[i] = at.w;
      }
      for (int c = 0; c < Channels; ++c) {
        const T* plane = photo + (first_channel + c) * channel_step;
        for (int i = 0; i < block.side; ++i) {
          const T* pixel = plane + places[i];
          corners[0][i] = pixel[0];
          corners[1][i] = pixel[right];
          corners[2][i] = pixel[bounds.pitch];
          corners[3][i] = pixel[bounds.pitch + right];
        }
        for (int i = 0; i < block.side; ++i) {
          const auto along = [&](int row) {
            return static_cast<float>(corners[row][i]) +
                   across[i] * static_cast<float>(corners[row + 1][i] - corners[row][i]);
          };
          sums[c][i] += along(0) + down[i] * (along(2) - along(0));
        }
      }
    }
    for (int i = 0; i < block.side; ++i) {
      for (int c = 0; c < Channels; ++c)
        samples[i * Channels + c] = kernels::sample_level(block, first_channel + c, sums[c][i]);
    }
    if (is_whole) continue;
    for (int i = 0; i < block.side; ++i) {
      if (!kernels::is_in_bounds(
              bounds, mask, kernels::block_position(block, static_cast<float>(i), static_cast<float>(j))))
        std::fill_n(samples + i * Channels, Channels, 0);
    }
  }
}

template <class T>
void sample_on_cpu(Stream& stream, const DevicePhoto& photo, const PhotoBounds& bounds,
                   std::span<const SampleBlock> blocks, int channels, const Buffer<std::uint8_t>& samples) {
  const T* pixels = on_cpu(stream, photo.pixels).row<T>(0);
  const std::uint8_t* mask = Buffer<std::uint8_t>(photo.mask).on_cpu(stream).data();
  std::uint8_t* target = samples.on_cpu(stream).data();
  parallel_strips(static_cast<int>(blocks.size()), 8, [&](int begin, int end) {
    for (int i = begin; i < end; ++i)
      (channels == 1 ? sample_block<T, 1> : sample_block<T, 3>)(pixels, mask, bounds, blocks[i], target);
  });
}

PhotoBounds bounds_of(const DevicePhoto& photo, const Camera& camera) {
  const Point scale = scale_of(photo.pixels.shape(), camera);
  return {photo.pixels.width(),
          photo.pixels.height(),
          photo.pixels.channels(),
          element_pitch(photo.pixels),
          photo.mask.shape().empty() ? 0 : element_pitch(photo.mask),
          static_cast<float>(rescaled(camera.centre().x, scale.x)),
          static_cast<float>(rescaled(camera.centre().y, scale.y)),
          static_cast<float>(std::pow(std::min(camera.usable_radius() * scale.x, 1e9), 2))};
}

}  // namespace

Buffer<std::uint8_t> sample_blocks(const ViewSources& sources, std::span<const WarpMap> maps,
                                   std::span<const BlockRequest> requests, int channels,
                                   Resolution resolution) {
  Stream& stream = sources.stream;
  std::vector<std::pair<int, int>> by_view;  // each request's view and index
  std::vector<int> targets{0};
  for (const BlockRequest& request : requests) {
    by_view.emplace_back(request.view, by_view.size());
    targets.push_back(checked_count(std::int64_t{channels} * (targets.back() + request.side * request.side),
                                    "the samples along the seams") /
                      channels);
  }
  std::ranges::sort(by_view);
  std::vector<SampleBlock> blocks(requests.size());
  parallel_strips(static_cast<int>(blocks.size()), 256, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      const auto [view, index] = by_view[i];
      blocks[i] = block_of(requests[index], sources, maps[view].camera, resolution, targets[index]);
    }
  });
  std::vector<int> views;
  for (const auto& [view, index] : by_view) {
    if (views.empty() || views.back() != view) views.push_back(view);
  }
  const Buffer<std::uint8_t> samples(stream, static_cast<std::size_t>(targets.back()) * channels);
  const Buffer<SampleBlock> table =
      is_cpu(stream) ? Buffer<SampleBlock>() : Buffer<SampleBlock>(stream, blocks);
  sources.visit(views, resolution, [&](int view, const DevicePhoto& photo) {
    const auto own = std::ranges::equal_range(by_view, view, {}, &std::pair<int, int>::first);
    const std::size_t first = own.begin() - by_view.begin();
    const PhotoBounds bounds = bounds_of(photo, maps[view].camera);
    const ElementType type = photo.pixels.shape().type;
    if (is_cpu(stream)) {
      (type == ElementType::u8 ? sample_on_cpu<std::uint8_t>
                               : sample_on_cpu<std::uint16_t>)(stream, photo, bounds,
                                                               std::span(blocks).subspan(first, own.size()),
                                                               channels, samples);
      return;
    }
    const int count = static_cast<int>(own.size());
    launch(stream, linear_grid(count),
           kernels::SampleBlocks{type, photo.pixels, bounds.mask_pitch > 0 ? photo.mask : photo.pixels,
                                 table.slice(first, count), samples, bounds, count, channels});
  });
  return samples;
}

}  // namespace pixmoor
