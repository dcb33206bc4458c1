#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pixmoor/device_array.h"
#include "pixmoor/export.h"
#include "pixmoor/features.h"
#include "pixmoor/image_file.h"
#include "pixmoor/plane_axes.h"
#include "pixmoor/progress.h"
#include "pixmoor/project.h"
#include "pixmoor/stage_options.h"

namespace pixmoor {

/// Whether photos are bent locally, so that they meet along their seams despite parallax.
enum class Parallax : std::uint8_t { automatic, off };

struct StitchOptions {
  Projection projection = Projection::automatic;
  bool full_sphere = false;  ///< The whole 2:1 equirectangular image, uncropped.
  int width = 0;             ///< In pixels; 0 keeps the photos' scale.
  bool crop = false;         ///< Crops to the largest rectangle that the photos cover completely.
  bool alpha = false;        ///< RGBA, transparent where nothing was seen.
  Model model = Model::automatic;
  Lens lens = Lens::automatic;
  FeatureKind features = FeatureKind::sift;
  /// For file inputs: a folder of masks, each with its photo's name and any extension. Nonzero keeps a pixel.
  std::filesystem::path masks{};
  /// The device memory budget for compositing; 0 means whatever is free. It does not affect the result.
  std::uint64_t max_memory_bytes = 0;
  /// Called on the calling thread as each stage starts, with the share of the job done. It may throw to
  /// cancel.
  ProgressHandler progress{};

  MatchingOptions matching{};
  OptimiseOptions optimisation{};
  PhotometryOptions photometry{};
  SeamOptions seams{};
  RenderOptions rendering{};

  /// For tiles: the columns and rows of the scan, or 0. The order of the scan is found.
  std::array<int, 2> grid{};
  /// For tiles from files: their rough positions, as Fiji's TileConfiguration.txt.
  std::filesystem::path positions{};

  Parallax parallax = Parallax::automatic;
  ExposureMode exposure = ExposureMode::automatic;
  bool keep_location = false;  ///< Keeps the photos' GPS position, and writes the compass heading.

  /// The view, as in Framing. With a field of view under 120 degrees, the automatic projection is planar.
  std::optional<double> yaw{};
  std::optional<double> pitch{};
  std::optional<double> roll{};
  std::array<double, 2> fov{};
  /// Makes up what no photo saw. In an image with alpha, such pixels have 254/255 of full opacity.
  bool fill = false;
};

/// A place where detail does not meet across a seam. All is in the panorama's pixels.
struct SeamStep {
  double x = 0;
  double y = 0;
  double step_px = 0;

  bool operator==(const SeamStep&) const = default;
};

struct PIXMOOR_API Panorama : Layout {
  /// RGB or RGBA, black where nothing was seen; of u16 if any photo has more than 8 bits, and of f16 if it is
  /// linear. Measurements that came as floats, and light that f16 cannot hold, give f32. Empty if it went
  /// straight to a file.
  DeviceArray image;
  int width = 0;
  int height = 0;
  Projection projection = Projection::automatic;
  bool full_circle = false;
  std::vector<Exposure> exposures;  ///< For each photo.
  Metadata metadata;        ///< The photos', with XMP that marks a composite, and GPano if it is spherical.
  double data_range = 255;  ///< The value of white in the image, such as 4095 where photos use 12 of 16 bits.
  std::vector<std::filesystem::path> sources;  ///< The files that its Stitcher was given.

  /// A flat scene whose photos are all grey. The image has three equal channels, and its file has one.
  bool is_grey = false;
  /// For a flat scene from TIFFs of several channels or pages: how they are arranged, and the panorama of
  /// each, which has one channel if it is grey. `image` shows the first. `planes` is empty if there is no
  /// other.
  PlaneAxes axes{};
  std::vector<DeviceArray> planes{};

  std::vector<SeamStep> worst_steps{};  ///< Up to 20, the largest first.
  /// The exposure brackets that were merged: indices into `photos`, the darkest first.
  std::vector<std::vector<int>> brackets{};
  double filled_share = 0;  ///< How much of the image `fill` made up.

  /// Downloads the image and writes it as write_image() does; JPEG shows `data_range` as white. Only TIFF
  /// holds all the planes, and a grey TIFF has no alpha. It never replaces one of its sources. Only with
  /// `force` does it replace a read-only file, or a photo, video or DICOM file that pixmoor did not write.
  void save(const std::filesystem::path& path, int jpeg_quality = 92, bool force = false) const;
  /// The same on a stream that exists already.
  void save(Stream& stream, const std::filesystem::path& path, int jpeg_quality = 92,
            bool force = false) const;
};

struct CubeOptions {
  /// The side of a face in pixels. 0 keeps the scale of the sphere at a face's middle, up to 8,192.
  int size = 0;
  /// "jpg", "png", "tif" or "exr". Empty means JPEG, or TIFF for linear light.
  std::string format{};
  int jpeg_quality = 92;
};

struct WrittenFolder {
  Panorama panorama;  ///< What the files show; for a cube, the whole sphere. It has no image.
  std::vector<std::filesystem::path> files;
};

enum class FolderKind : std::uint8_t { layers, cube, web };

/// Throws the error that writing such a folder would, so that a job can fail before it starts. No file of
/// the folder may be one of the `inputs` or of the `other_outputs`. An OutputBatch then holds it back.
PIXMOOR_API void claim_folder(const std::filesystem::path& folder, FolderKind kind,
                              std::span<const std::filesystem::path> inputs,
                              std::span<const std::filesystem::path> other_outputs, bool force = false,
                              const CubeOptions& cube = {});

class StitchJob;

/// The stages of a stitch, one at a time: match, optimise, estimate_photometry, find_seams and render. Copies
/// share it; use them from one thread at a time.
class PIXMOOR_API Stitcher {
 public:
  Stitcher(Stream& stream, std::vector<Photo> photos, const StitchOptions& options = {});
  /// Files are decoded as they are needed, the first while the device starts. `device` is as in Device::open;
  /// if "auto" chose it and it fails, the step is done again on the next.
  explicit Stitcher(const std::vector<std::filesystem::path>& files_or_folders,
                    const StitchOptions& options = {}, std::string_view device = {});

  /// For files, on a device that is open already.
  static Stitcher from_files(Stream& stream, const std::vector<std::filesystem::path>& files_or_folders,
                             const StitchOptions& options = {});
  /// For photos that are on the device already. They must not change while it is used. Waits.
  static Stitcher from_arrays(Stream& stream, std::span<const DeviceArray> photos,
                              const StitchOptions& options = {});

  /// Finds the points that the photos share. Change them, or add your own, and give them to optimise().
  MatchGraph match();
  /// match() and then optimise(). It finds the panoramas among the photos, whatever their order, and warns of
  /// each that it leaves out. Throws NoAnswerError if no two overlap.
  Project align();

  /// Estimates the response, and the exposure, white balance and vignetting of each photo. To use the result,
  /// put it in the layout.
  Photometry estimate_photometry(const Layout& layout);
  /// Finds where each photo is best shown, and how it is bent to meet its neighbours, under the layout's
  /// photometry if it has one. To use the result, put it in the layout.
  Seams find_seams(const Layout& layout);
  /// The layout with the photometry and the seams that a render would use, for saving in a project.
  Layout complete(const Layout& layout);

  /// Enqueues the rendering of a panorama that stays on the device. If the layout names only files of this
  /// Stitcher, those are used. Otherwise its indices refer to this Stitcher's photos, whose size may differ
  /// from the layout's if the aspect ratio is the same.
  Panorama render(const Layout& layout);
  /// As render(), but writes to a file one band at a time, so the panorama may be larger than memory. It
  /// follows the overwrite rules of Panorama::save. An .exr is always in linear light, and so is a .tif of
  /// float photos.
  Panorama write(const Layout& layout, const std::filesystem::path& path, int jpeg_quality = 92,
                 bool force = false);

  /// As write(), for a tiled TIFF with reduced levels.
  Panorama write_pyramid(const Layout& layout, const std::filesystem::path& path, bool force = false);

  /// The next three fill a folder, as docs/outputs.md describes. They replace or remove the files of an
  /// earlier run once all the new ones are ready, and leave files of other names alone. Give them a layout
  /// from complete(), so that the seams are found once.
  ///
  /// Each warped photo and its seam mask, as TIFFs that state their place in the panorama.
  WrittenFolder write_layers(const Layout& layout, const std::filesystem::path& folder, bool force = false);
  /// The six faces of a cube. Throws InputError for a flat scene.
  WrittenFolder write_cube(const Layout& layout, const std::filesystem::path& folder,
                           const CubeOptions& cube = {}, bool force = false);
  /// Tiles, and a viewer that needs no server, as index.html.
  WrittenFolder write_web(const Layout& layout, const std::filesystem::path& folder, int jpeg_quality = 92,
                          bool force = false);

  /// Writes an HTML report: an interactive view of each panorama, its photos' outlines and overlaps, the
  /// timings so far, and the reasons why photos were left out.
  void write_html(const Project& project, const std::filesystem::path& path);

  const Device& device();
  std::vector<StageTime> timings() const;

 private:
  friend StitchJob& job_of(Stitcher& stitcher);
  struct State;
  Stitcher() = default;
  std::shared_ptr<State> state_;
};

/// Finds the panoramas in a graph and their cameras, on the host. Throws NoAnswerError if no two photos
/// overlap.
PIXMOOR_API Project optimise(const MatchGraph& graph, const StitchOptions& options = {});

/// Writes a Hugin project that places each photo as these options would. Returns the possible placement error
/// in pixels, since Hugin cannot describe every flat scene exactly.
PIXMOOR_API double write_pto(const Layout& layout, const std::filesystem::path& path,
                             const StitchOptions& options = {});

struct StitchResult {
  std::vector<Panorama> panoramas;  ///< At least one; the one of most photos first.
  std::vector<LeftOut> left_out;
  std::vector<StageTime> timings;
};

/// Aligns the photos and renders each panorama.
PIXMOOR_API StitchResult stitch(Stitcher stitcher);
PIXMOOR_API StitchResult stitch(Stream& stream, std::vector<Photo> photos, const StitchOptions& options = {});
PIXMOOR_API StitchResult stitch(const std::vector<std::filesystem::path>& files_or_folders,
                                const StitchOptions& options = {}, std::string_view device = {});

}  // namespace pixmoor
