#include "stitch/seams/islands.h"

#include <gtest/gtest.h>

namespace pixmoor::testing {
namespace {

constexpr int width = 30;
constexpr int height = 200;

/// Three photos that each cover the whole grid.
LowResWarps three_photos() {
  LowResWarps low_res;
  low_res.grid.width = width;
  low_res.grid.height = height;
  low_res.images.assign(3, {low_res.grid.whole(), std::vector<Cell>(width * height, {.weight = 100})});
  return low_res;
}

std::vector<int> painted(std::initializer_list<std::pair<Rect, int>> patches) {
  std::vector<int> labels(width * height, 0);
  for (const auto& [area, label] : patches) {
    for (int y = area.y; y < area.y + area.height; ++y)
      std::fill_n(labels.begin() + y * width + area.x, area.width, label);
  }
  return labels;
}

std::vector<int> cleaned(const LowResWarps& low_res, std::vector<int> labels) {
  remove_islands(low_res, labels);
  return labels;
}

const std::pair right_half{Rect{15, 0, 15, height}, 1};
const std::pair patch{Rect{3, 50, 6, 6}, 2};
const std::pair sliver{Rect{13, 0, 2, height}, 2};

TEST(Islands, SmallPatchesAndSliversGoToANeighbour) {
  EXPECT_EQ(cleaned(three_photos(), painted({right_half, patch, sliver})), painted({right_half}));
}

TEST(Islands, AStripWithinOnePhotoStays) {
  EXPECT_EQ(cleaned(three_photos(), painted({sliver})), painted({sliver}));
}

TEST(Islands, WhatNoNeighbourCoversStays) {
  LowResWarps low_res = three_photos();
  const std::vector<int> labels = painted({right_half, patch, sliver});
  for (std::size_t cell = 0; cell < labels.size(); ++cell) {
    if (labels[cell] == 2) low_res.images[0].cells[cell].weight = low_res.images[1].cells[cell].weight = 0;
  }
  EXPECT_EQ(cleaned(low_res, labels), labels);
}

}  // namespace
}  // namespace pixmoor::testing
