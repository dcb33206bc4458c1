#include "io/image/png/run_length_deflate.h"

#include <gtest/gtest.h>
#include <libdeflate.h>

#include <bit>
#include <random>

namespace pixmoor::testing {
namespace {

/// Compresses in two parts, and expects libdeflate to read them as one stream. Returns its length.
std::size_t round_trip(const Bytes& plain) {
  Bytes packed = run_length_deflate(ByteSpan(plain).first(plain.size() / 3), false);
  const Bytes rest = run_length_deflate(ByteSpan(plain).subspan(plain.size() / 3), true);
  packed.insert(packed.end(), rest.begin(), rest.end());
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> reader(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  Bytes found(plain.size());
  std::size_t used = 0;
  EXPECT_EQ(libdeflate_deflate_decompress_ex(reader.get(), packed.data(), packed.size(), found.data(),
                                             found.size(), &used, nullptr),
            LIBDEFLATE_SUCCESS);
  EXPECT_EQ(used, packed.size());
  EXPECT_TRUE(found == plain) << plain.size();
  return packed.size();
}

TEST(RunLengthDeflate, KeepsRunsOfEveryLengthAndNoise) {
  std::mt19937 random(1);
  Bytes runs;
  for (int length = 0; length < 600; ++length) {
    if (length < 40) round_trip(Bytes(length, 7));
    runs.insert(runs.end(), length, random() % 256);
  }
  EXPECT_LT(round_trip(runs), runs.size() / 20);
  EXPECT_LT(round_trip(Bytes(1'000'000)), 4000);
  Bytes noise(400'001);
  for (std::uint8_t& byte : noise) byte = random() % 256;
  EXPECT_LT(round_trip(noise), noise.size() * 101 / 100);
}

TEST(RunLengthDeflate, LimitsTheCodesOfRareValues) {
  std::mt19937 random(2);
  Bytes plain(600'000);
  // Each value is half as likely as the one before, which is two bits a byte.
  for (std::uint8_t& byte : plain) byte = std::countr_zero(static_cast<std::uint32_t>(random()));
  EXPECT_LT(round_trip(plain), plain.size() * 26 / 100);
}

}  // namespace
}  // namespace pixmoor::testing
