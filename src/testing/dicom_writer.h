// Writes DICOM files from lines of text, which people and fuzzers can both edit.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace pixmoor::testing {

/// A line is one of these. What is none of them is passed over.
///
///     00280030 DS 0.5\0.5    an attribute; US and OW take numbers, and OB how many bytes to make up
///     52009230 SQ            begins a sequence and its first item
///     next                   begins its next item
///     end                    ends it
///     save                   writes a file into the folder; the attributes stay for the next
///
/// With `fragments`, the first is the table of offsets. The rest are JPEG-LS if they begin as it does, or
/// else JPEG 2000.
void write_dicom(const std::filesystem::path& folder, std::string_view lines,
                 std::span<const std::string> fragments = {});

}  // namespace pixmoor::testing
