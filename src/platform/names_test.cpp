#include "platform/names.h"

#include <gmock/gmock.h>

#include "base/file.h"
#include "pixmoor/error.h"
#include "testing/data.h"

namespace pixmoor::testing {
namespace {

using platform::fold_case;
using platform::objection_to_name;

#ifdef _WIN32

using ::testing::HasSubstr;

TEST(WindowsNames, CaseIsFoldedInEveryAlphabet) {
  EXPECT_EQ(fold_case("Été/Жук/Ωμέγα.jpg"), fold_case("éTÉ/жУК/ωΜΈΓΑ.JPG"));
  EXPECT_NE(fold_case("été"), fold_case("ete"));
  EXPECT_NE(fold_case("maße"), fold_case("MASSE"));
}

// Wine maps these to real devices, so only the function that opens nothing may see them.
TEST(WindowsNames, ThoseOfDevicesAreRefused) {
  for (const char* name : {"nul.jpg", "aux.png", "com1.jpg", "CON.jpg", "PRN", "lpt9.nii.gz", "com².jpg",
                           "con .jpg", "C:aux.png", R"(C:\a\aux\b.jpg)", "nul/a.jpg", R"(\\?\C:\con.jpg)"})
    EXPECT_THAT(objection_to_name(name), HasSubstr("device")) << name;
}

TEST(WindowsNames, IllegalOnesAreRefused) {
  for (const char* name : {"a?.jpg", "a|b.jpg", "a*/b.jpg", "12:30.jpg", "C:/a:b", "<a>", "a\"b", "a\tb"})
    EXPECT_THAT(objection_to_name(name), HasSubstr("allows none of")) << name;
  EXPECT_THAT(objection_to_name(std::string(256, 'a')), HasSubstr("255"));
}

TEST(WindowsNames, OthersAreAllowed) {
  for (const char* name : {"NUL", "nul", R"(\\.\pipe\aux)", R"(\\?\C:\a.jpg)", R"(\\nas\one\a.jpg)",
                           "C:a.jpg", "../.a", "com10.jpg", "com.jpg", "console.jpg", "a.nul", "夕焼け.jpg"})
    EXPECT_EQ(objection_to_name(name), "") << name;
}

TEST(WindowsFiles, OneThatIsHeldOpenIsSaidToBe) {
  const ScratchFolder folder;
  const std::filesystem::path path = folder.path / "a";
  write_file(path, "earlier");
  const OpenFile held(_wfopen(path.c_str(), L"rb"));
  EXPECT_THAT([&] { write_file(path, "later"); },
              ::testing::ThrowsMessage<InputError>(HasSubstr("another program has it open")));
  EXPECT_EQ(read_file(path).size(), 7U);
}

#else

TEST(LinuxNames, KeepTheirCaseAndMayBeAnything) {
  EXPECT_NE(fold_case("a.jpg"), fold_case("A.jpg"));
  EXPECT_EQ(objection_to_name("aux/a?.jpg"), "");
}

#endif

}  // namespace
}  // namespace pixmoor::testing
