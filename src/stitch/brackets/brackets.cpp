#include "stitch/brackets/brackets.h"

#include <map>

#include "base/median.h"
#include "stitch/brackets/bracket_response.h"
#include "stitch/brackets/stillness.h"
#include "stitch/development/photo_space.h"

namespace pixmoor {
namespace {

/// A stack whose neighbouring frames are linked.
struct Chain {
  std::vector<int> photos;  ///< The darkest first.
  std::vector<FrameLink> links{};
  std::vector<ColourSpace> spaces{};
  std::vector<std::optional<std::array<double, 3>>> ratios{};
};

/// A stack falls into parts where its frames prove not to show one view.
std::vector<Chain> link_stacks(Stream& stream, PhotoStore& store, std::span<const std::vector<int>> stacks) {
  std::vector<Chain> chains;
  for (const std::vector<int>& stack : stacks) {
    Raster<Values> last;
    store.visit(stream, stack, [&](int photo, const DevicePhoto& held) {
      Raster<Values> frame = fetch_frame(stream, held.pixels, store.data_range(stack));
      std::optional<FrameLink> link = last.cells.empty() ? std::nullopt : link_frames(stream, last, frame);
      link ? chains.back().links.push_back(std::move(*link)) : chains.push_back({});
      chains.back().photos.push_back(photo);
      chains.back().spaces.push_back(colour_space_of(store.info(photo)));
      last = std::move(frame);
    });
  }
  std::erase_if(chains, [](const Chain& chain) { return chain.links.empty(); });
  return chains;
}

// The chains of one camera share its response, which replaces the curves of their colour spaces.
void calibrate(const PhotoStore& store, std::span<Chain> chains) {
  std::map<std::size_t, std::vector<Chain*>> by_camera;
  for (Chain& chain : chains) {
    const ImageInfo& own = store.info(chain.photos[0]);
    const auto is_alike = [&](const Chain& other) {
      const ImageInfo& photo = store.info(other.photos[0]);
      return has_same_tags(own, photo) && own.metadata.camera_model == photo.metadata.camera_model &&
             is_scene_referred(own) == is_scene_referred(photo);
    };
    by_camera[std::ranges::find_if(chains, is_alike) - chains.begin()].push_back(&chain);
  }
  for (const auto& [first, group] : by_camera) {
    std::vector<ExposureStep> steps;
    for (const Chain* chain : group) {
      const auto stated = [&](std::size_t i) { return store.info(chain->photos[i]).metadata.exposure; };
      for (std::size_t i = 0; i < chain->links.size(); ++i)
        steps.push_back({&chain->links[i],
                         {&chain->spaces[i], &chain->spaces[i + 1]},
                         stated(i) > 0 ? stated(i + 1) / stated(i) : 0});
    }
    const ImageInfo& photo = store.info(chains[first].photos[0]);
    const BracketResponse response =
        fit_response(steps, is_scene_referred(photo) || steps[0].spaces[0]->response().gamma == 1);
    auto next = response.ratios.begin();
    for (Chain* chain : group) {
      for (std::size_t i = 0; i < chain->links.size(); ++i) chain->ratios.push_back(*next++);
      for (ColourSpace& space : chain->spaces) {
        for (Curve& curve : space.to_light) curve = response.corrected(curve);
      }
    }
  }
}

/// The levels of a sample of a thumbnail's green.
std::vector<double> greens_of(const ImageInfo& photo) {
  std::vector<double> greens;
  for (int y = 0; y < photo.thumbnail.height(); y += 4) {
    for (int x = 0; x < photo.thumbnail.width(); x += 4) greens.push_back(photo.thumbnail.row(y)[3 * x + 1]);
  }
  return greens;
}

/// Of two middle frames, whether the darker is the better exposed. All stacks take the same, so that they
/// agree.
bool prefers_darker(const PhotoStore& store, std::span<const Chain> chains) {
  const auto exposedness = [&](int photo) {
    double sum = 0;
    for (const double green : greens_of(store.info(photo))) sum += std::min(green, 255 - green);
    return sum;
  };
  double lead = 0;
  for (const Chain& chain : chains)
    lead += exposedness(chain.photos[(chain.photos.size() - 1) / 2]) -
            exposedness(chain.photos[chain.photos.size() / 2]);
  return lead > 0;
}

DisplacementGrid displacement_to(int frame, int reference, const Chain& chain, const Shape& shape) {
  constexpr int nodes = 33;
  // A tripod's frames are left as they are, which keeps them sharpest.
  const double least_shift = std::hypot(shape.width, shape.height) / 20000;
  DisplacementGrid grid{nodes, nodes};
  for (int node = 0; node < nodes * nodes; ++node) {
    const auto [row, column] = std::div(node, nodes);
    const Point start{column / (nodes - 1.0), row / (nodes - 1.0)};
    Point place = start;
    for (int i = reference; i > frame; --i) place = chain.links[i - 1].to_darker(place);
    for (int i = reference; i < frame; ++i) place = chain.links[i].to_brighter(place);
    grid.cells.push_back({(place.x - start.x) * shape.width, (place.y - start.y) * shape.height});
  }
  const auto is_still = [&](Point offset) { return std::hypot(offset.x, offset.y) < least_shift; };
  return std::ranges::all_of(grid.cells, is_still) ? DisplacementGrid() : grid;
}

/// At nodes that span the reference: how still the scene was, in all the steps from there to a frame.
Raster<float> stillness_to(int frame, int reference, const Chain& chain) {
  const Raster<float>& model = chain.links[0].stillness;
  Raster<float> grid{std::max(2, model.width / 2), std::max(2, model.height / 2)};
  for (int node = 0; node < grid.width * grid.height; ++node) {
    const auto [row, column] = std::div(node, grid.width);
    Point place{column / (grid.width - 1.0), row / (grid.height - 1.0)};
    float& least = grid.cells.emplace_back(1);
    for (int i = reference - 1; i >= frame; place = chain.links[i--].to_darker(place))
      least = std::min(least, value_at(chain.links[i].stillness, place));
    for (int i = reference; i < frame; ++i)
      least = std::min(least, value_at(chain.links[i].stillness, place = chain.links[i].to_brighter(place)));
  }
  return grid;
}

/// The places of a chain's frames, in the order in which they are merged.
std::vector<int> outwards_from(int reference, int count) {
  std::vector<int> order;
  for (int i = 0; i < count; ++i) order.push_back(i <= reference ? reference - i : i);
  return order;
}

std::vector<BracketFrame> frames_of(const Chain& chain, int reference, const Shape& shape) {
  std::vector<BracketFrame> frames(chain.photos.size());
  for (const int i : outwards_from(reference, static_cast<int>(frames.size()))) {
    BracketFrame& frame = frames[i] = {chain.photos[i], displacement_to(i, reference, chain, shape)};
    if (i == reference) continue;
    const BracketFrame& nearer = frames[i < reference ? i + 1 : i - 1];
    const std::optional<std::array<double, 3>>& ratio = chain.ratios[i < reference ? i : i - 1];
    frame.is_merged = nearer.is_merged && ratio;
    for (int c = 0; c < 3; ++c)
      frame.gain[c] = nearer.gain[c] * (ratio ? std::pow((*ratio)[c], i < reference ? 1 : -1) : 1);
  }
  return frames;
}

Bracket merge(PhotoStore& store, const Chain& chain, int reference) {
  ImageInfo info = store.info(chain.photos[reference]);
  Bracket bracket{frames_of(chain, reference, info.shape), chain.photos[reference], 0,
                  chain.spaces[reference].to_light};
  std::vector<int> photos;
  std::vector<MergedFrame> frames;
  double white = 0;
  for (const int i : outwards_from(reference, static_cast<int>(chain.photos.size()))) {
    const auto& [photo, displacement, gain, is_merged] = bracket.frames[i];
    if (!is_merged) continue;
    photos.push_back(photo);
    MergedFrame& frame = frames.emplace_back(DevicePhoto(), displacement, chain.spaces[i].to_light,
                                             stillness_to(i, reference, chain));
    for (int c = 0; c < 3; ++c) {
      for (float& light : frame.to_light[c].table) light *= static_cast<float>(gain[c]);
    }
    // With the lowest of the channels' limits, what all frames have clipped stays neutral.
    white = std::max(white, std::ranges::min(frame.to_light, {}, &Curve::white).white());
  }
  // Of two frames the brighter counts as the middle one, since the other is there for its highlights.
  const std::size_t count = chain.photos.size();
  bracket.middle_gain = 1 / std::sqrt(bracket.frames[std::max<std::size_t>(1, (count - 1) / 2)].gain[1] *
                                      bracket.frames[count / 2].gain[1]);
  std::vector<double> greens = greens_of(info);
  std::erase(greens, 0.0);
  info.coding = choose_coding(greens.empty() ? 0 : bracket.response[1](median_of(greens) / 255), white);
  bracket.merged =
      store.derive(info, [photos, frames, coding = info.coding](Stream& stream, PhotoStore& from) {
        std::vector<MergedFrame> held = frames;
        auto next = held.begin();
        from.visit(stream, photos, [&](int photo, const DevicePhoto& pixels) {
          (next++)->photo = pixels;
          from.drop(photo);
        });
        return DevicePhoto{merge_frames(stream, held, from.data_range(photos), coding), held[0].photo.mask};
      });
  return bracket;
}

}  // namespace

const std::vector<Bracket>& BracketFinder::find(Stream& stream, PhotoStore& store,
                                                std::span<const int> photos, const MayStack& may_stack) {
  std::vector<const ImageInfo*> infos;
  for (const int photo : photos) infos.push_back(&store.info(photo));
  std::vector<std::vector<int>> stacks = recognise_stacks(infos, may_stack);
  for (std::vector<int>& stack : stacks) {
    for (int& member : stack) member = photos[member];
  }
  if (stacks != stacks_) {
    *this = {};
    store.keep_derived(0);
    std::vector<Chain> chains = link_stacks(stream, store, stacks);
    calibrate(store, chains);
    const int lean = prefers_darker(store, chains) ? 1 : 0;
    for (const Chain& chain : chains)
      brackets_.push_back(merge(store, chain, (static_cast<int>(chain.photos.size()) - lean) / 2));
    stacks_ = std::move(stacks);
  }
  store.keep_derived(brackets_.size());
  return brackets_;
}

}  // namespace pixmoor
