#include "io/provenance.h"

#include <algorithm>

#include <fmt/format.h>
#include "io/array_files.h"
#include "io/dicom/dicom_files.h"
#include "io/image/file_kind.h"
#include "io/image/metadata/exif.h"
#include "io/video/video_module.h"
#include "pixmoor/output_files.h"

namespace pixmoor {
namespace {

namespace fs = std::filesystem;

// Enough for a JPEG's EXIF and the XMP after it.
constexpr std::size_t head_bytes = std::size_t{128} << 10;
// The marks that identify our videos and text files lie within this many bytes of the start.
constexpr std::size_t mark_bytes = 4096;
// Composites are recognised by this XMP namespace, which survives when an editor reformats the packet.
constexpr std::string_view composite_namespace = "urn:pixmoor:composite:1";

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool marks_composite(std::string_view xmp) {
  return contains(xmp, composite_namespace) || contains(xmp, "<GPano:StitchingSoftware>pixmoor<");
}

ByteSpan exif_of_png(ByteSpan head) {
  constexpr std::size_t signature = 8;
  constexpr std::size_t framing = 12;  // the length, the type and the checksum
  for (std::size_t at = signature; at + framing <= head.size();) {
    const std::size_t length =
        std::size_t{head[at]} << 24 | head[at + 1] << 16 | head[at + 2] << 8 | head[at + 3];
    if (length > head.size() - at - framing) break;
    if (as_text(head.subspan(at + 4, 4)) == "eXIf") return head.subspan(at + 8, length);
    at += framing + length;
  }
  return {};
}

Provenance provenance_of_picture(std::string_view software, std::string_view xmp, bool is_bilevel) {
  const bool is_ours = software == software_name;
  // Only binarizing makes pixmoor write one bit a pixel.
  return {"a photo", is_ours, marks_composite(xmp) || (is_ours && is_bilevel)};
}

Provenance provenance_of_photo(const fs::path& file, FileKind kind, ByteSpan head) {
  if (kind == FileKind::tiff) {
    const TiffAuthor author = read_tiff_author(file);
    return provenance_of_picture(author.software, author.xmp, author.is_bilevel);
  }
  if (kind == FileKind::exr)
    return provenance_of_picture(is_own_exr(head) ? software_name : "", as_text(head), false);
  if (kind != FileKind::jpeg && kind != FileKind::png) return {"a photo"};
  const std::string software =
      kind == FileKind::jpeg ? read_jpeg_software(head) : read_exif_software(exif_of_png(head));
  constexpr std::size_t png_bit_depth = 24;
  return provenance_of_picture(
      software, as_text(head),
      kind == FileKind::png && head.size() > png_bit_depth && head[png_bit_depth] == 1);
}

}  // namespace

Provenance provenance_of(const fs::path& file) {
  const Bytes head = read_file(file, head_bytes);
  if (head.empty()) return {};
  const std::string_view start = as_text(head).substr(0, mark_bytes);
  // A DICOM file may begin with a TIFF header, so DICOM is tested first.
  if (dicom::looks_like_dicom(head)) return {"a DICOM file"};
  if (const FileKind kind = kind_of(file, head); kind != FileKind::unknown)
    return provenance_of_photo(file, kind, head);
  // A photo or video whose start is damaged, or of a rare format, is known by its name.
  const bool is_binary = contains(start, std::string_view("\0", 1));
  if (is_video(head) || (is_binary && is_named_as_video(file)))
    return {"a video", contains(start, video_mark)};
  const bool is_radiance = start.starts_with("#?RADIANCE") || start.starts_with("#?RGBE");
  if (is_radiance || (is_binary && is_named_as_photo(file))) return {"a photo"};
  return {{},
          contains(start, text_mark) || contains(start, json_mark) || start.starts_with(match_table_header) ||
              is_own_npy_header(start) || is_own_nifti_header(head)};
}

bool is_written_by_pixmoor(const std::filesystem::path& path) { return provenance_of(path).is_ours; }

std::string composite_xmp(std::string_view descriptions) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  return fmt::format(R"(<?xpacket begin="{}" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:pixmoor="{}">
<pixmoor:Composite>True</pixmoor:Composite>
</rdf:Description>
{}</rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>)",
                     byte_order_mark, composite_namespace, descriptions);
}

void write_composite(const fs::path& path, const Image& image) {
  constexpr int jpeg_quality = 92;
  Metadata metadata;
  metadata.xmp = composite_xmp();
  write_image(path, image, jpeg_quality, metadata);
}

}  // namespace pixmoor
