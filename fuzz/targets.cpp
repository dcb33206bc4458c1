#include "targets.h"

#include <cmath>

#include "base/fail.h"
#include "io/image/jpeg/baseline_scan.h"
#include "io/image/metadata/exif.h"
#include "io/image/pixel_forms.h"
#include "io/microscopy/stack.h"
#include "io/video/y4m.h"
#include "pixmoor/dicom.h"
#include "pixmoor/npy.h"
#include "pixmoor/segments.h"
#include "stitch/project/layout.h"
#include "stitch/tiles/tile_configuration.h"
#include "stitch/warp/canvas.h"
#include "testing/dicom_writer.h"
#include "video/calibration/rig.h"

namespace pixmoor::fuzz {
namespace {

namespace fs = std::filesystem;

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

fs::path saved(const std::string& input, const fs::path& path) {
  write_file(path, input);
  return path;
}

/// What has been loaded can be saved, and opens again.
template <class Document>
Document saved_and_loaded(const Document& document, const fs::path& path) try {
  document.save(path);
  return Document::load(path);
} catch (const InputError& error) {
  throw std::logic_error(error.what());
}

void use_project(const fs::path& path) {
  Project project = Project::load(path);
  require(
      saved_and_loaded(project, path.parent_path() / "again.json").layouts.size() == project.layouts.size(),
      "saving lost a panorama");
  project.use_photos({});
  for (const Layout& layout : project.layouts) {
    const std::vector<Camera> cameras = cameras_of(layout);
    const Canvas canvas = plan_canvas(cameras, {.projection = project.projection});
    require(canvas.width > 0 && canvas.height > 0, "the canvas is empty");
    for (const Camera& camera : cameras) canvas.bounds_of({camera}, 1);
  }
}

void project(const std::string& input, const fs::path& folder) {
  use_project(saved(input, folder / "in.json"));
}

void pto(const std::string& input, const fs::path& folder) { use_project(saved(input, folder / "in.pto")); }

void rig(const std::string& input, const fs::path& folder) {
  const Rig loaded = Rig::load(saved(input, folder / "in.json"));
  require(saved_and_loaded(loaded, folder / "again.json").overlaps == loaded.overlaps, "saving changed it");
  plan_canvas(cameras_of(loaded), {});
}

void y4m(const std::string& input, const fs::path& folder) {
  const SourceOptions options{.warn = [](const Warning&) {}};
  const auto source =
      open_y4m(std::make_shared<ByteInput>(saved(input, folder / "in.y4m").string(), options.should_stop),
               "in", options);
  double last = -1;
  while (const auto frame = source->read()) {
    require(frame->time > last, "times do not rise");
    last = frame->time;
    for (int i = 0; i < 3; ++i) {
      const Shape plane = source->format.plane(i);
      if (plane.empty()) continue;
      const std::string_view bytes(reinterpret_cast<const char*>(frame->planes[i]),
                                   frame->pitches[i] * plane.height);
      require(input.find(bytes) != std::string::npos, "a plane is not from the file");
    }
  }
}

void npy(const std::string& input, const fs::path& folder) {
  const NpyArray array = read_npy(saved(input, folder / "in.npy"));
  const auto are_same = [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  require(std::ranges::equal(transposed(transposed(array)).values, array.values, are_same), "values moved");
}

/// Takes EXIF data alone, or a JPEG that holds some.
// The kernels trust these tables to keep them inside their buffers.
void jpeg_scan(const std::string& input, const fs::path& /*folder*/) {
  Bytes bytes(input.begin(), input.end());
  const std::optional<jpeg::BaselineScan> scan = jpeg::take_baseline_scan(bytes);
  if (!scan) {
    require(bytes == Bytes(input.begin(), input.end()), "a refused file was changed");
    fail<InputError>("it is no baseline JPEG");
  }
  int end = 0;
  for (const kernels::Subsequence& part : scan->subsequences) {
    require(part.begin == end && part.end > end && (part.end_block > 0 || part.end - end > 32),
            "a subsequence is wrong");
    require(part.first_block >= 0 && scan->subsequences.at(part.first).begin <= end, "an interval is wrong");
    end = part.end;
  }
  require(end / 32 + 3 < std::ssize(scan->bits) / 4, "a decoder could read past the bits");
  require(scan->subsequences.back().end_block == kernels::block_count(scan->blocks), "blocks are missing");
  for (const kernels::ComponentTables& tables : scan->tables) {
    for (const kernels::HuffmanLookup lookup : {tables.dc, tables.ac})
      require(kernels::lookup_index(lookup, 65535) < std::ssize(scan->lookups), "a table is too short");
  }
  for (const int symbol : scan->lookups)
    require(kernels::length_of(symbol) > kernels::size_of(symbol) && kernels::advance_of(symbol) > 0,
            "a symbol has no code");
}

void exif(const std::string& input, const fs::path& /*folder*/) {
  const Bytes bytes(input.begin(), input.end());
  const Image image({3, 2});
  const Tags tags = input.starts_with('\xFF') ? read_jpeg_tags(bytes) : read_exif(bytes, image.shape());
  require(tags.focal_px >= 0 && std::isfinite(tags.focal_px + tags.dpi[0] + tags.dpi[1]), "a tag is wild");
  std::fill_n(image.row(0), 6, 0);
  make_upright(image, tags.orientation);
  require(tags.metadata.exposure >= 0 && std::isfinite(tags.metadata.exposure), "the exposure is wild");
  Metadata written = tags.metadata;
  written.location = tags.location;
  const Tags again = read_exif(write_exif(written, image.shape(), OutputFormat::jpeg), {});
  require(written.artist.starts_with(again.metadata.artist), "writing changed a text");
  require(!again.location || std::abs(again.location->latitude - tags.location->latitude) < 1e-6,
          "writing moved the location");
}

void stack_description(const std::string& input, const fs::path& /*folder*/) {
  const std::array<std::uint64_t, 6> pages{};
  const Stack stack = arrange_planes(pages, 0, 1, read_stack_description(input));
  require(stack.axes.count() == 6 && stack.planes.size() == 6, "a page is lost");
  require(read_stack_description(ome_description(stack.axes, {3, 2}, {})).axes.count() == 6,
          "writing lost a page");
}

void tile_configuration(const std::string& input, const fs::path& folder) {
  const std::array<fs::path, 2> photos{"a.tif", "b.tif"};
  for (const std::optional<Shift>& position :
       read_tile_configuration(saved(input, folder / "in.txt"), photos))
    require(position && std::isfinite(position->length()), "a position is wild");
}

/// Does with a series what the commands do.
void use_series(const fs::path& path, const fs::path& folder) {
  static Stream stream(Device::open("cpu"));
  DicomSeries series = find_dicom_series(path, true).at(0);
  // Larger ones only take longer.
  if (const VolumeLayout& layout = series.time_points[0].layout; std::max(layout.columns, layout.rows) > 512)
    return;
  if (series.modality == "PT") series = in_suv(series);
  const Volume volume = load_volume(stream, series);
  for (const Vector3& normal : {axial, Vector3{1, 2, 3}})
    render_plane(stream, volume, fit_plane(volume.layout(), normal, 9, 7), series.time_points[0].display);
  read_tags(series);
  sidecars_of(series);
  read_graphics(series);
  if (holds_segments(path)) SegmentOverlay(stream, volume.layout(), read_segments(path, series).segments);
  export_series(series, folder / "out.nii");
}

void dicom_geometry(const std::string& input, const fs::path& folder) {
  testing::write_dicom(folder, input);
  use_series(folder, folder);
}

void volume_file(const std::string& input, const fs::path& folder) {
  // A NRRD header can name any file of the machine as its data.
  if (input.find("file") == std::string::npos) use_series(saved(input, folder / "volume"), folder);
}

void marks(const std::string& input, const fs::path& folder) {
  const MarksBySeries found = read_marks(saved(input, folder / "marks.json"));
  write_marks(folder / "again.json", found);
  require(read_marks(folder / "again.json").size() == found.size(), "marks were lost");
}

/// Takes lines for write_dicom, then fragments, each after a separator.
void fragments(const std::string& input, const fs::path& folder) {
  constexpr std::string_view separator = "<item>";
  std::vector<std::string> parts;
  for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + separator.size()) {
    end = input.find(separator, start);
    parts.push_back(input.substr(start, end - start));
  }
  testing::write_dicom(folder, parts[0], std::span(parts).subspan(1));
  const DicomSeries series = find_dicom_series(folder).at(0);
  // Larger ones only take longer.
  if (const VolumeLayout& layout = series.time_points[0].layout; std::max(layout.columns, layout.rows) > 512)
    return;
  for (int time = 0; time < std::ssize(series.time_points); ++time) read_slice(series, 0, time);
}

constexpr std::array<Target, 14> all{{{"project", project},
                                      {"rig", rig},
                                      {"pto", pto},
                                      {"y4m", y4m},
                                      {"npy", npy},
                                      {"exif", exif},
                                      {"stack_description", stack_description},
                                      {"tile_configuration", tile_configuration},
                                      {"volume_file", volume_file},
                                      {"marks", marks},
                                      {"dicom_geometry", dicom_geometry, true},
                                      {"jpeg2000", fragments, true},
                                      {"jpeg_scan", jpeg_scan},
                                      {"jpeg_ls", fragments, true}}};

}  // namespace

bool Target::takes(const std::string& input, const fs::path& folder) const try {
  fs::remove_all(folder);
  fs::create_directory(folder);
  run(input, folder);
  return true;
} catch (const Error&) {
  return false;
}

std::span<const Target> targets() { return all; }

}  // namespace pixmoor::fuzz
