#include "io/image/metadata/xmp.h"

#include <gtest/gtest.h>

#include "pixmoor/image_file.h"
#include "testing/data.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

std::string dji_packet(const std::string& yaw, const std::string& pitch) {
  return R"(<rdf:Description drone-dji:FlightYawDegree="+7.0" drone-dji:GimbalRollDegree="+0.00"
   drone-dji:GimbalYawDegree=")" +
         yaw + "\" drone-dji:GimbalPitchDegree=\"" + pitch + "\"/>";
}

TEST(Xmp, ReadsGimbalAnglesFromAttributesAndElements) {
  EXPECT_EQ(read_gimbal_degrees(dji_packet("+51.25", "-30")), (std::array{51.25, -30.0, 0.0}));
  EXPECT_EQ(read_gimbal_degrees("<p:CameraRollDegree>0.5</p:CameraRollDegree><p:CameraPitchDegree> 20 "
                                "</p:CameraPitchDegree><p:CameraYawDegree>-170</p:CameraYawDegree>"),
            (std::array{-170.0, 20.0, 0.5}));
}

TEST(Xmp, IgnoresAnglesThatAreMissingOrDamaged) {
  for (const char* yaw : {"", "north", "nan", "1e9", "12,5"})
    EXPECT_FALSE(read_gimbal_degrees(dji_packet(yaw, "-30"))) << yaw;
  EXPECT_FALSE(read_gimbal_degrees(dji_packet("+0.00", "+0.00")));
  const std::string whole = dji_packet("10", "-30");
  for (std::size_t size = 0; size <= whole.rfind('"'); ++size)
    EXPECT_FALSE(read_gimbal_degrees(std::string_view(whole).substr(0, size))) << size;
}

TEST(Xmp, GivesAJpegItsGimbalAngles) {
  const ScratchFolder folder;
  write_image(folder.path / "a.jpg", flat_image({16, 16, 3}, 100), 90, {.xmp = dji_packet("-124", "15.5")});
  EXPECT_EQ(read_photo(folder.path / "a.jpg").metadata.gimbal_degrees, (std::array{-124.0, 15.5, 0.0}));
}

}  // namespace
}  // namespace pixmoor::testing
