#include "pixmoor/measurements.h"

#include "base/linear_algebra.h"
#include "pixmoor/output_files.h"
#include "testing/data.h"
#include "testing/volumes.h"

namespace pixmoor::testing {
namespace {

TEST(Marks, AnglesAndAreasFollowTheScaleOfTheirRegion) {
  const VolumeLayout layout{.columns = 100, .rows = 100, .slices = {{}}};
  const Mark area{Mark::Kind::area, {{10, 10, 0}, {30, 20, 0}}};
  const Mark angle{Mark::Kind::angle, {{20, 10, 0}, {10, 10, 0}, {20, 20, 0}}};
  const auto text = [&](const Mark& mark, const Calibration& calibration) {
    return describe_quantities(measure_mark(mark, layout, calibration));
  };
  EXPECT_EQ(text(area, {}), "157.1 mm2");
  EXPECT_EQ(text(area, {Scale::detector}), "157.1 mm2 at the detector");
  EXPECT_EQ(text(area, {Scale::pixels}), "157.1 px2");
  EXPECT_EQ(text(angle, {}), "45 degrees");
  const Calibration stretched{Scale::patient, {{0, 0, 99, 99, {1, "mm"}, {std::sqrt(3), "mm"}}}};
  EXPECT_EQ(text(area, stretched), "272.1 mm2");
  EXPECT_EQ(text(angle, stretched), "60 degrees");
  EXPECT_THAT([&] { text({Mark::Kind::angle, area.points}, {}); }, throws<InputError>("3 points"));
}

TEST(Marks, AreReadAsTheyWereWritten) {
  const ScratchFolder folder;
  const std::filesystem::path path = folder.path / "marks.json";
  const MarksBySeries marks{
      {"a \"b\"", {{Mark::Kind::area, {{1.0 / 3, 2, 3}, {4, 5, 6}}, {0, 1, 0}, {0, 0, -1}, 2.5, 3}}},
      {"c", {{Mark::Kind::angle, {{}, {1, 0, 0}, {1, 1, 0}}}, {Mark::Kind::ruler, {{}, {0, 0, 9}}}}}};
  write_marks(path, marks);
  EXPECT_EQ(read_marks(path), marks);
  for (const auto& [text, cause] : {std::pair{R"({"version": 1, "images": []})", "not a file of marks"},
                                    {R"({"format": "pixmoor marks", "version": 2})", "later pixmoor"}}) {
    write_file(path, std::string(text));
    EXPECT_THAT([&] { read_marks(path); }, throws<InputError>(cause));
  }
}

}  // namespace
}  // namespace pixmoor::testing
