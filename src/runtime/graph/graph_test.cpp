#include "pixmoor/graph.h"

#include "features/sift/sift.h"
#include "imgproc/to_grey.h"
#include "pixmoor/imgproc.h"
#include "testing/foreign.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(Graphs);

Image textured(unsigned seed) { return blurred(random_image({80, 64, 1, ElementType::f32}, seed), 1); }

TEST_P(Graphs, ReplaysOnNewArraysAndRecordsAgainForNewShapes) {
  int calls = 0;
  const Graph<> graph([&](Stream& on, Arrays arrays) {
    ++calls;
    const DeviceArray grey = to_grey(on, arrays[0].region(1, 0, arrays[1].width(), arrays[1].height()));
    copy(on, grey, arrays[1]);
  });
  Stream other(device);
  for (const int width : {21, 33}) {
    // More sets of arrays than a graph keeps recordings for.
    std::vector<std::pair<DeviceArray, DeviceArray>> sets;
    for (unsigned seed = 0; seed < 70; ++seed) {
      sets.emplace_back(upload_padded(random_image({width + 1, 5, 3}, seed)),
                        padded_array({width, 5, 1, ElementType::f32}));
    }
    {
      const ExpectNoWaitOrCopy counters(device);
      for (std::size_t i = 0; i < 2 * sets.size(); ++i) {
        graph.run(i % 3 == 0 ? other : stream, {sets[i / 2].first, sets[i / 2].second});
      }
    }
    for (const auto& [source, target] : sets) {
      ASSERT_EQ(max_difference(to_host(stream, target),
                               to_host(stream, to_grey(stream, source.region(1, 0, width, 5)))),
                0);
    }
  }
  EXPECT_EQ(calls, is_cpu(stream) ? 280 : 2);
}

TEST_P(Graphs, FeaturesAndMatchesAreThoseOfEachRunsInput) {
  const SiftOptions options{.contrast_threshold = 0.01F};
  const Features reference = sift(stream, upload(stream, textured(1)), options);
  // With too little room, so that a read must run the detector again.
  for (const int room : {4096, 8}) {
    const Graph<std::pair<Features, Matches>> graph([&](Stream& on, Arrays arrays) {
      const Features found = sift_with_capacity(on, arrays[0], options, room);
      return std::pair(found, match(on, found, reference, {.ratio = 1}));
    });
    const DeviceArray frame(stream, textured(1).shape());
    for (const unsigned seed : {2, 1, 3}) {
      upload(stream, textured(seed), frame);
      const Features expected = sift(stream, frame, options);
      ASSERT_GT(expected.size(stream), 20);
      const auto [found, matches] = graph.run(stream, {frame});
      EXPECT_EQ(matches.read(stream), match(stream, expected, reference, {.ratio = 1}).read(stream));
      EXPECT_EQ(found.keypoints(stream), expected.keypoints(stream));
    }
  }
}

TEST_P(Graphs, AReplayAllocatesNothingAndCountsItsCopies) {
  const Graph<DeviceArray> inner([](Stream& on, Arrays arrays) { return to_grey(on, arrays[0]); });
  const Graph<> outer([&](Stream& on, Arrays arrays) { copy(on, inner.run(on, {arrays[0]}), arrays[1]); });
  const DeviceArray source = upload(stream, flat_image({16, 8}, 3));
  const DeviceArray target = DeviceArray::mapped(device, {16, 8, 1, ElementType::f32});
  outer.run(stream, {source, target});
  upload(stream, flat_image({16, 8}, 4), source);
  const Counters before = device.counters();
  if (!is_cpu(stream)) device.set_memory_limit(1);
  EXPECT_NO_THROW(outer.run(stream, {source, target}));
  device.set_memory_limit(0);
  stream.synchronize();
  EXPECT_EQ(device.counters().to_host_bytes - before.to_host_bytes, is_cpu(stream) ? 0 : 16 * 8 * 4);
  EXPECT_EQ(max_difference(target.host_view(), flat_image(target.shape(), 4)), 0);
}

TEST_P(Graphs, AWrittenArgumentMayOverlapNoOther) {
  const Graph<> graph([](Stream& on, Arrays arrays) {
    copy(on, combine(on, arrays[0], Operation::add, arrays[1]), arrays[2]);
  });
  const DeviceArray whole = upload(stream, flat_image({16, 4}, 1));
  const auto from = [&](int x) { return whole.region(x, 0, 8, 4); };
  // Inputs may overlap, and the rows of an output may lie between theirs.
  graph.run(stream, {from(0), from(0), from(8)});
  const DeviceArray apart = upload(stream, flat_image({16, 4}, 5)).region(0, 0, 8, 4);
  EXPECT_THAT([&] { graph.run(stream, {apart, from(0), from(7)}); },
              throws<InputError>("overlaps another argument"));
  const Image expected = make_image({16, 4}, [](int x, int, int) { return x < 8 ? 1 : 2; });
  EXPECT_EQ(max_difference(to_host(stream, whole), expected), 0);
}

TEST_P(Graphs, AChainCannotTalkToTheHost) {
  const DeviceArray array = upload(stream, flat_image({4, 4}, 1));
  const auto refused = [&](const std::function<void(Stream&, Arrays)>& chain, const std::string& text) {
    EXPECT_THAT([&] { Graph<>(chain).run(stream, {array}); },
                throws<InputError>("chain of a Graph cannot " + text));
  };
  refused([](Stream& on, Arrays arrays) { upload(on, Image({4, 4}), arrays[0]); }, "upload");
  refused([](Stream& on, Arrays arrays) { to_host(on, arrays[0]); }, "download");
  refused([](Stream& on, Arrays) { on.synchronize(); }, "wait");
  Graph<>([](Stream& on, Arrays arrays) { to_grey(on, arrays[0]); }).run(stream, {DeviceArray()});
  EXPECT_EQ(max_difference(to_host(stream, array), flat_image({4, 4}, 1)), 0);
}

}  // namespace
}  // namespace pixmoor::testing
