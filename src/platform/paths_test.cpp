#include "platform/paths.h"

#include <gmock/gmock.h>

#include <array>
#include <cerrno>

#include "base/file.h"
#include "platform/files.h"
#include "platform/variables.h"
#include "stitch/project/project_formats.h"
#include "testing/data.h"

namespace pixmoor::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

const Bytes some_bytes{'a', '\n', 26, '\r', '\n', 0};

/// A folder with a Japanese name, whose path is longer than Windows takes by default.
class LongPaths : public ::testing::Test {
 protected:
  LongPaths() {
    for (int i = 0; i < 8; ++i) folder /= "写真 " + std::string(40, 'x');
    make_folders(folder, error);
  }

  ScratchFolder scratch;
  fs::path folder = scratch.path;
  std::error_code error;
};

TEST_F(LongPaths, FilesAreWrittenListedAndRemoved) {
  ASSERT_FALSE(error);
  const fs::path file = folder / "夕焼け.bin";
  write_file(file, some_bytes);
  EXPECT_EQ(read_file(file), some_bytes);
  EXPECT_EQ(size_of_file(file), some_bytes.size());
  EXPECT_TRUE(is_file(file) && is_folder(folder) && !is_folder(file) && !is_special(file) && !is_link(file));
  EXPECT_THAT(entries_of(folder, error), ElementsAre(file));
  EXPECT_TRUE(identity_of(file).string().ends_with("夕焼け.bin"));

  remove_tree(folder.parent_path());
  EXPECT_FALSE(path_exists(folder));
  EXPECT_EQ(type_of(file, error), fs::file_type::not_found);
  EXPECT_EQ(error, std::errc::no_such_file_or_directory);
  remove_entry(file, error);
  EXPECT_FALSE(error);
}

TEST_F(LongPaths, SpellingsOfOneFileHaveOneIdentity) {
  write_file(folder / "a", some_bytes);
  write_file(folder / "b", some_bytes);
  const fs::path detour = folder / ".." / folder.filename() / ".";
  EXPECT_TRUE(is_same_file(folder / "a", detour / "a"));
  EXPECT_FALSE(is_same_file(folder / "a", folder / "b"));
  EXPECT_FALSE(is_same_file(folder / "absent", folder / "absent"));
  EXPECT_EQ(identity_of(detour / "a"), identity_of(folder / "a"));
  EXPECT_EQ(identity_of(detour / "absent" / "too"), identity_of(folder) / "absent" / "too");
}

TEST_F(LongPaths, AnOutputIsReplacedWholeOrNotAtAll) {
  const fs::path path = folder / "out";
  write_file(path, some_bytes);
  {
    OutputFile abandoned(path);
    abandoned.write(Bytes(100000, 1));
  }
  EXPECT_EQ(read_file(path), some_bytes);
  EXPECT_THAT(entries_of(folder, error), ElementsAre(path));
  write_file(path, Bytes{7});
  EXPECT_EQ(read_file(path), Bytes{7});
  EXPECT_THAT(entries_of(folder, error), ElementsAre(path));
}

TEST_F(LongPaths, AnUnnamedFileVanishesWhenClosed) {
  OpenFile file(platform::create_unnamed_file(folder));
  if (!file) GTEST_SKIP() << "this file system has no unnamed files";
  file.reset();
  EXPECT_THAT(entries_of(folder, error), IsEmpty());
}

TEST_F(LongPaths, CreatingNeverReplaces) {
  write_file(folder / "a", some_bytes);
  const OpenFile file(platform::open_file(folder / "a", platform::Opening::create));
  EXPECT_EQ(errno, EEXIST);
  EXPECT_EQ(file, nullptr);
  make_folders(folder / "a", error);
  EXPECT_TRUE(error);
  EXPECT_FALSE(platform::is_writable_folder(folder / "a"));
  EXPECT_TRUE(platform::is_writable_folder(folder));
}

TEST_F(LongPaths, InputsAreReadAsBytes) {
  write_file(folder / "a", some_bytes);
  const platform::Input input = platform::open_input((folder / "a").string());
  ASSERT_GE(input.descriptor, 0);
  Bytes bytes(some_bytes.size());
  EXPECT_EQ(platform::read_input(input, bytes, {}), std::ssize(bytes));
  EXPECT_EQ(bytes, some_bytes);
  EXPECT_EQ(platform::read_input(input, bytes, {}), 0);
  platform::close_descriptor(input.descriptor);
}

TEST(Variables, HoldUnicodeAndTellEmptyFromUnset) {
  for (const std::optional<std::string>& value : std::array<std::optional<std::string>, 3>{"写真", "", {}}) {
    platform::set_variable("PIXMOOR_TEST_VARIABLE", value);
    EXPECT_EQ(platform::variable("PIXMOOR_TEST_VARIABLE"), value);
  }
}

#ifdef _WIN32

TEST(WindowsPaths, OnlyLongOnesAreExtended) {
  const std::string name(250, 'x');
  EXPECT_EQ(system_path("C:/a/../b.jpg").string(), R"(C:\b.jpg)");
  EXPECT_EQ(system_path("C:/a/./" + name).string(), R"(\\?\C:\a\)" + name);
  EXPECT_EQ(system_path("//server/share/" + name).string(), R"(\\?\UNC\server\share\)" + name);
  EXPECT_EQ(system_path(R"(\\?\C:\a\)" + name).string(), R"(\\?\C:\a\)" + name);
}

TEST(WindowsPaths, SharesKeepTheirServer) {
  EXPECT_EQ(absolute_path(R"(\\server\share\a\..\b)").string(), R"(\\server\share\b)");
  EXPECT_EQ(identity_of(R"(\\server\share\a\b)").string(), R"(\\server\share\a\b)");
  EXPECT_EQ(path_from("C:/projects", "//server/share/a").string(), "//server/share/a");
}

TEST(WindowsPaths, ProjectsNamePhotosAsEverySystemReadsThem) {
  EXPECT_EQ(name_in_project(R"(C:\trip\photos\a.jpg)", R"(C:\trip\work\p.json)"), "../photos/a.jpg");
  EXPECT_EQ(name_in_project(R"(Q:\a.jpg)", R"(C:\trip\p.json)"), "Q:/a.jpg");
  EXPECT_EQ(name_in_project(R"(\\nas\one\x\a.jpg)", R"(\\nas\one\p.json)"), "x/a.jpg");
  EXPECT_EQ(name_in_project(R"(\\nas\one\a.jpg)", R"(\\nas\two\p.json)"), "//nas/one/a.jpg");
}

TEST(WindowsPaths, DevicesAndPipesAreSpecial) {
  EXPECT_TRUE(is_special("NUL"));
  EXPECT_TRUE(is_pipe(R"(\\.\pipe\camera)"));
}

#endif

}  // namespace
}  // namespace pixmoor::testing
