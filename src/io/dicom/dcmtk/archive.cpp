// Reads the members of a zip archive into memory, so that no patient's data is left in a temporary folder.
#include <unzip.h>

#include "io/dicom/dcmtk/readers.h"
#include "platform/files.h"
#include "platform/paths.h"

namespace pixmoor::dicom {
namespace {

using Archive = std::unique_ptr<void, int (*)(unzFile)>;

Archive open_archive(const std::filesystem::path& path) {
  zlib_filefunc64_def functions{};
  fill_fopen64_filefunc(&functions);
  functions.zopen64_file = [](void*, const void* name, int) -> void* {
    return platform::open_file(*static_cast<const std::filesystem::path*>(name), platform::Opening::read);
  };
  Archive archive(unzOpen2_64(&path, &functions), unzClose);
  if (!archive) fail<InputError>("the zip archive is truncated or damaged");
  return archive;
}

}  // namespace

std::vector<Source> list_archive(const std::filesystem::path& archive) {
  const Archive zip = open_archive(archive);
  std::vector<Source> members;
  std::vector<char> name(65536);
  int status = unzGoToFirstFile(zip.get());
  for (; status == UNZ_OK; status = unzGoToNextFile(zip.get())) {
    unz_file_info64 info{};
    unz64_file_pos place{};
    unzGetCurrentFileInfo64(zip.get(), &info, name.data(), name.size(), nullptr, 0, nullptr, 0);
    unzGetFilePos64(zip.get(), &place);
    if ((info.flag & 1) != 0) fail<InputError>("the zip archive is encrypted; unpack it first");
    const std::filesystem::path inside = path_of_bytes(name.data()).relative_path();
    if (inside.has_filename())
      members.push_back({archive / inside, archive, {place.pos_in_zip_directory, place.num_of_file}});
  }
  if (status != UNZ_END_OF_LIST_OF_FILE) fail<InputError>("the zip archive is damaged");
  return members;
}

std::vector<std::uint8_t> read_member(const Source& member, std::size_t limit) {
  const Archive zip = open_archive(member.archive);
  const unz64_file_pos place{member.place_in_archive[0], member.place_in_archive[1]};
  if (unzGoToFilePos64(zip.get(), &place) != UNZ_OK || unzOpenCurrentFile(zip.get()) != UNZ_OK)
    fail<InputError>("it is damaged, or packed by a method other than deflate; unpack the archive first");
  // The buffer grows with what is really there, since a damaged archive can state any size.
  constexpr std::size_t most_at_once = 1 << 20;
  constexpr std::size_t largest_member = std::size_t{4} << 30;
  std::vector<std::uint8_t> bytes;
  for (int count = 1; count > 0 && bytes.size() < limit;) {
    const std::size_t before = bytes.size();
    if (before > largest_member) fail<ResourceError>("{}: it is over 4 GiB; unpack it", member.path.string());
    bytes.resize(before + std::min(most_at_once, limit - before));
    count = unzReadCurrentFile(zip.get(), &bytes[before], bytes.size() - before);
    if (count < 0) fail<InputError>("it is damaged in its archive");
    bytes.resize(before + count);
  }
  if (unzCloseCurrentFile(zip.get()) != UNZ_OK) fail<InputError>("its checksum in the archive is wrong");
  return bytes;
}

}  // namespace pixmoor::dicom
