#include <fmt/format.h>

#include "base/fail.h"
#include "base/warn.h"
#include "call.h"
#include "parts.h"
#include "records.h"

namespace pixmoor::python {
namespace {

using Path = std::filesystem::path;
using Photos = Annotated<nb::detail::const_name(
    "str | os.PathLike[str] | collections.abc.Iterable[str | os.PathLike[str]] | "
    "collections.abc.Iterable[pixmoor.Photo | pixmoor.ArrayLike]")>;

/// The inputs of a stitch: either file paths, or photos and arrays in memory.
class Sources {
 public:
  explicit Sources(nb::handle given) {
    const nb::object shape = nb::getattr(given, "shape", nb::tuple());
    const bool is_picture = nb::len(shape) == 2 || (nb::len(shape) == 3 && nb::cast<int>(shape[2]) <= 4);
    items_ = is_path(given) || is_picture ? nb::make_tuple(given) : nb::tuple(given);
    for (const nb::handle item : items_) {
      if (is_path(item)) {
        files_.push_back(nb::cast<Path>(item));
        continue;
      }
      const bool is_photo = nb::isinstance<Photo>(item);
      photos_.push_back(is_photo ? nb::cast<Photo>(item) : Photo());
      arrays_.emplace_back(is_photo ? nb::handle() : item).set_name("a photo");
    }
    if (!files_.empty() && !photos_.empty())
      throw nb::type_error("give either files or arrays; pixmoor.read_photo reads a file");
  }

  void add_to(Call& call) {
    for (In& array : arrays_) call.add(array);
  }

  /// Builds a Stitcher for these inputs on a stream. It holds no Python object, so it can run without the
  /// GIL.
  using Recipe = std::function<Stitcher(Stream&)>;

  bool are_on_device() const {
    return !arrays_.empty() && std::ranges::all_of(arrays_, [](const In& array) {
      return array.is_given() && !array.is_on_host();
    });
  }

  Recipe recipe(Stream& stream, const StitchOptions& options) {
    if (photos_.empty())
      return [options, files = files_](Stream& on) { return Stitcher::from_files(on, files, options); };
    if (are_on_device()) {
      return [options, arrays = all_on(stream, arrays_)](Stream& on) {
        return Stitcher::from_arrays(on, arrays, options);
      };
    }
    for (std::size_t i = 0; i < photos_.size(); ++i) {
      In& array = arrays_[i];
      if (array.is_given())
        photos_[i].image = array.is_on_host() ? array.on_host() : to_host(stream, array.on(stream));
    }
    return [options, photos = photos_](Stream& on) { return Stitcher(on, photos, options); };
  }

 private:
  nb::tuple items_;
  std::vector<Path> files_;
  std::vector<Photo> photos_;
  std::vector<In> arrays_;
};

struct PythonPanorama : Panorama {
  std::vector<PythonPanorama> others{};
  std::vector<LeftOut> left_out{};
  std::vector<StageTime> timings{};
};

/// Moves a stitch to the next device after a DeviceError. That is not possible if the photos are in the
/// failed device's memory, or if the caller chose the stream.
struct Fallback {
  /// Returns the queue to try next, or rethrows if there is none. Call it inside the catch block.
  SharedQueue after(const DeviceError& error, const SharedQueue& failed) const {
    const std::optional<Device> next =
        recipe ? next_automatic_device(failed->device(), error.what()) : std::nullopt;
    if (!next) throw;
    return dedicated_queue(current_queue(*next));
  }

  Sources::Recipe recipe;  // Empty if the stitch cannot move.
};

/// A Stitcher is tied to the stream that it was made on, so every method runs on that queue.
struct PythonStitcher {
  template <class Step>
  auto run(const Progress& progress, const Step& step) {
    const bool is_given = progress.is_valid() && !progress.is_none();
    const Progress chosen =
        nb::borrow(is_given ? progress.ptr() : static_cast<PyObject*>(usual_progress.get()));
    while (true) {
      try {
        return Call(queue).add(chosen).run([&](Stream& /*stream*/) { return step(); });
      } catch (const DeviceError& error) {
        queue = fallback.after(error, queue);
      }
      stitcher = Call(queue).run(fallback.recipe);
    }
  }

  Stitcher stitcher;
  SharedQueue queue;
  StitchOptions options;
  std::shared_ptr<void> usual_progress;
  Fallback fallback;
};

/// Binds `body(first..., sources, call, options, progress, may_move)` with the options as keywords.
template <class... First, class Scope, class Body, class... Extra>
void def_with_options(Scope& scope, const char* name, Body body, const Extra&... extra) {
  const StitchOptions usual;
  scope.def(
      name,
      [body](First... first, const Photos& photos, Projection projection, bool full_sphere, int width,
             bool crop, bool alpha, Model model, Lens lens, FeatureKind features,
             const std::optional<Path>& masks, const std::optional<std::array<int, 2>>& grid,
             const std::optional<Path>& positions, Parallax parallax, ExposureMode exposure,
             bool keep_location, std::optional<double> yaw, std::optional<double> pitch,
             std::optional<double> roll, const std::variant<double, std::array<double, 2>>& fov, bool fill,
             std::uint64_t max_memory_bytes, const MatchingOptions& matching,
             const OptimiseOptions& optimisation, const PhotometryOptions& photometry,
             const SeamOptions& seams, const RenderOptions& rendering, const Progress& progress,
             const DeviceChoice& device, const StreamChoice& stream) {
        const StitchOptions options{projection,
                                    full_sphere,
                                    width,
                                    crop,
                                    alpha,
                                    model,
                                    lens,
                                    features,
                                    masks.value_or(Path()),
                                    max_memory_bytes,
                                    checkpoint,
                                    matching,
                                    optimisation,
                                    photometry,
                                    seams,
                                    rendering,
                                    grid.value_or(std::array{0, 0}),
                                    positions.value_or(Path()),
                                    parallax,
                                    exposure,
                                    keep_location,
                                    yaw,
                                    pitch,
                                    roll,
                                    fov.index() == 0 ? std::array{std::get<0>(fov), 0.0} : std::get<1>(fov),
                                    fill};
        Sources sources(photos);
        Call call(device, stream);
        sources.add_to(call.add(progress));
        return body(first..., sources, call, options, progress, stream.is_none() && !sources.are_on_device());
      },
      "photos"_a, nb::kw_only(), "projection"_a = usual.projection, "full_sphere"_a = false, "width"_a = 0,
      "crop"_a = false, "alpha"_a = false, "model"_a = usual.model, "lens"_a = usual.lens,
      "features"_a = usual.features, "masks"_a = nb::none(), "grid"_a = nb::none(),
      "positions"_a = nb::none(), "parallax"_a = usual.parallax, "exposure"_a = usual.exposure,
      "keep_location"_a = false, "yaw"_a = nb::none(), "pitch"_a = nb::none(), "roll"_a = nb::none(),
      "fov"_a = 0, "fill"_a = false, "max_memory_bytes"_a = 0, "matching"_a = usual.matching,
      "optimisation"_a = usual.optimisation, "photometry"_a = usual.photometry, "seams"_a = usual.seams,
      "rendering"_a = usual.rendering, "progress"_a = nb::none(), "device"_a = nb::none(),
      "stream"_a = nb::none(), extra...);
}

StitchResult stitch_with_warnings(const Stitcher& stitcher) {
  StitchResult result = stitch(stitcher);
  checkpoint("done", 1);
  if (result.panoramas.size() > 1)
    warn("several_panoramas", "the photos make {} panoramas; the rest are in .others",
         result.panoramas.size());
  return result;
}

PythonPanorama stitch_all(Sources& sources, Call& call, const StitchOptions& options,
                          const Progress& progress, bool may_move) {
  Fallback fallback;
  StitchResult result;
  for (SharedQueue moved; result.panoramas.empty();) {
    try {
      result = moved ? Call(moved).add(progress).run(
                           [&](Stream& on) { return stitch_with_warnings(fallback.recipe(on)); })
                     : call.run([&](Stream& on) {
                         const Sources::Recipe recipe = sources.recipe(on, options);
                         if (may_move) fallback.recipe = recipe;
                         return stitch_with_warnings(recipe(on));
                       });
    } catch (const DeviceError& error) {
      moved = fallback.after(error, moved ? moved : call.queue());
    }
  }
  PythonPanorama largest{
      std::move(result.panoramas.front()), {}, std::move(result.left_out), std::move(result.timings)};
  for (Panorama& other : std::span(result.panoramas).subspan(1)) largest.others.push_back({std::move(other)});
  return largest;
}

Array image_of(const PythonPanorama& self) {
  if (self.image.shape().empty()) fail<InputError>("this panorama went straight to a file, and has no image");
  return {self.image, self.image.device()};
}

void bind_panorama(nb::module_& module) {
  def_record<StageTime>(module, "StageTime", "By the host's clock.", field("stage", &StageTime::stage),
                        field("milliseconds", &StageTime::milliseconds));
  nb::class_<PythonPanorama> panorama(module, "Panorama",
                                      "A stitched picture, still on the device, with its cameras.");
  def_fields<PythonPanorama>(
      panorama, field("width", &Panorama::width), field("height", &Panorama::height),
      field("projection", &Panorama::projection), field("model", &Layout::model),
      field("rms_px", &Layout::rms_px, "The reprojection error."),
      field("full_circle", &Panorama::full_circle), field("cameras", &Layout::photos, "One for each photo."),
      field("exposures", &Panorama::exposures, "One for each camera."),
      field("metadata", &Panorama::metadata),
      field("data_range", &Panorama::data_range, "The value of white in the image, such as 4095."),
      field("is_grey", &Panorama::is_grey, "The image has three equal channels, and its file has one."),
      field("worst_steps", &Panorama::worst_steps, "Where detail meets least well across a seam."),
      field("brackets", &Panorama::brackets,
            "The exposure brackets that were merged, as places in `photos`."),
      field("filled_share", &Panorama::filled_share, "How much of the image `fill` made up."),
      field("others", &PythonPanorama::others, "The smaller panoramas among the same photos."),
      field("left_out", &PythonPanorama::left_out), field("timings", &PythonPanorama::timings));
  panorama
      .def_prop_ro("image", image_of,
                   "RGB or RGBA, black where nothing was seen; of uint16 if any photo is, and of float16 if "
                   "it is linear.")
      .def_prop_ro(
          "planes",
          [](const PythonPanorama& self) {
            std::vector<Array> planes;
            for (const DeviceArray& plane : self.planes) planes.push_back({plane, plane.device()});
            return planes;
          },
          "For tiles of several channels or pages, the panorama of each; otherwise empty.")
      .def_prop_ro(
          "layout", [](const PythonPanorama& self) { return Layout(self); },
          "Its cameras and their overlaps, to render again.")
      .def(
          "save",
          [](const PythonPanorama& self, const Path& path, int quality, bool force) {
            Call().add(image_of(self)).run([&](Stream& stream) { self.save(stream, path, quality, force); });
          },
          "path"_a, nb::kw_only(), "quality"_a = 92, "force"_a = false,
          "Writes JPEG, PNG or TIFF, by the extension, with the photos' metadata. It never replaces one of "
          "its own "
          "photos, and only with `force` a read-only file or a photo that pixmoor did not write.")
      .def("_repr_png_",
           [](nb::handle self) {
             return Anything(nb::cast<const PythonPanorama&>(self).image.shape().empty()
                                 ? nb::none()
                                 : self.attr("image").attr("_repr_png_")());
           })
      .def("__repr__", [](const PythonPanorama& self) {
        return fmt::format("<Panorama of {} photos, {}x{}>", self.photos.size(), self.width, self.height);
      });
}

void bind_stages(nb::class_<PythonStitcher>& stitcher) {
  const auto progress = "progress"_a = nb::none();
  stitcher
      .def(
          "match",
          [](PythonStitcher& self, const Progress& report) {
            return self.run(report, [&] { return self.stitcher.match(); });
          },
          nb::kw_only(), progress, "Finds the points that the photos share.")
      .def(
          "optimise",
          [](PythonStitcher& self, const MatchGraph& graph) {
            return without_gil([&] { return optimise(graph, self.options); });
          },
          "graph"_a,
          "Finds the panoramas in a graph, and their cameras. Raises NoAnswerError if no two photos "
          "overlap.");
  const auto def_stage = [&](const char* name, auto stage, const char* doc) {
    stitcher.def(
        name,
        [stage](PythonStitcher& self, const Layout& layout, const Progress& report) {
          return self.run(report, [&] { return (self.stitcher.*stage)(layout); });
        },
        "layout"_a, nb::kw_only(), progress, doc);
  };
  def_stage("estimate_photometry", &Stitcher::estimate_photometry,
            "Estimates each photo's exposure, white balance and vignetting.");
  def_stage("find_seams", &Stitcher::find_seams,
            "Finds where each photo is best shown, under the layout's photometry if it has one.");
  def_stage("complete", &Stitcher::complete,
            "The layout with the photometry and the seams that a render would use.");
}

void bind_other_outputs(nb::class_<PythonStitcher>& stitcher) {
  const auto progress = "progress"_a = nb::none();
  stitcher
      .def(
          "write_pyramid",
          [](PythonStitcher& self, const Layout& layout, const Path& path, bool force,
             const Progress& report) {
            return PythonPanorama{
                self.run(report, [&] { return self.stitcher.write_pyramid(layout, path, force); })};
          },
          "layout"_a, "path"_a, nb::kw_only(), "force"_a = false, progress,
          "As write, for a tiled TIFF with reduced levels.")
      .def(
          "write_layers",
          [](PythonStitcher& self, const Layout& layout, const Path& folder, bool force,
             const Progress& report) {
            return self.run(report, [&] { return self.stitcher.write_layers(layout, folder, force).files; });
          },
          "layout"_a, "folder"_a, nb::kw_only(), "force"_a = false, progress,
          "Writes each warped photo and its seam mask, for GIMP or enblend. Returns the files.")
      .def(
          "write_cube",
          [](PythonStitcher& self, const Layout& layout, const Path& folder, int size,
             const std::optional<std::string>& format, int quality, bool force, const Progress& report) {
            const CubeOptions cube{size, format.value_or(""), quality};
            return self.run(report,
                            [&] { return self.stitcher.write_cube(layout, folder, cube, force).files; });
          },
          "layout"_a, "folder"_a, nb::kw_only(), "size"_a = 0, "format"_a = nb::none(), "quality"_a = 92,
          "force"_a = false, progress,
          "Writes the six faces of a cube, as jpg, png, tif or exr. A `size` of 0 keeps the sphere's scale. "
          "Returns the files.")
      .def(
          "write_web",
          [](PythonStitcher& self, const Layout& layout, const Path& folder, int quality, bool force,
             const Progress& report) {
            return self.run(report,
                            [&] { return self.stitcher.write_web(layout, folder, quality, force).files; });
          },
          "layout"_a, "folder"_a, nb::kw_only(), "quality"_a = 92, "force"_a = false, progress,
          "Writes tiles, and a viewer that needs no server, as index.html. Returns the files.");
}

void bind_stitcher(nb::module_& module) {
  nb::class_<PythonStitcher> stitcher(module, "Stitcher", "The steps of a stitch, one at a time.");
  def_with_options<PythonStitcher*>(
      stitcher, "__init__",
      [](PythonStitcher* self, Sources& sources, Call& call, const StitchOptions& options,
         const Progress& usual, bool may_move) {
        call.use_dedicated_queue();
        Sources::Recipe recipe;
        const Stitcher first = call.run([&](Stream& stream) {
          recipe = sources.recipe(stream, options);
          return recipe(stream);
        });
        new (self) PythonStitcher{
            first, call.queue(), options, deferred_owner(usual), {may_move ? recipe : nullptr}};
      },
      "Takes what stitch takes. Arrays must not change while it is used.");
  bind_stages(stitcher);
  bind_other_outputs(stitcher);
  const auto progress = "progress"_a = nb::none();
  stitcher
      .def(
          "align",
          [](PythonStitcher& self, const Progress& report) {
            return self.run(report, [&] { return self.stitcher.align(); });
          },
          nb::kw_only(), progress,
          "Finds the panoramas among the photos. Raises NoAnswerError if no two overlap.")
      .def(
          "render",
          [](PythonStitcher& self, const Layout& layout, const Progress& report) {
            return PythonPanorama{self.run(report, [&] { return self.stitcher.render(layout); })};
          },
          "layout"_a, nb::kw_only(), progress, "Enqueues a panorama whose image stays on the device.")
      .def(
          "write",
          [](PythonStitcher& self, const Layout& layout, const Path& path, int quality, bool force,
             const Progress& report) {
            return PythonPanorama{
                self.run(report, [&] { return self.stitcher.write(layout, path, quality, force); })};
          },
          "layout"_a, "path"_a, nb::kw_only(), "quality"_a = 92, "force"_a = false, progress,
          "The same straight into a file, so that it may be larger than any memory.")
      .def(
          "write_html",
          [](PythonStitcher& self, const Project& project, const Path& path) {
            self.run({}, [&] { self.stitcher.write_html(project, path); });
          },
          "project"_a, "path"_a, "Writes a page that shows how the photos were joined.")
      .def(
          "write_pto",
          [](PythonStitcher& self, const Layout& layout, const Path& path) {
            return without_gil([&] { return write_pto(layout, path, self.options); });
          },
          "layout"_a, "path"_a, "Writes a Hugin project. Returns by how many pixels it may miss.")
      .def_prop_ro(
          "device", [](const PythonStitcher& self) { return self.queue->device(); }, "Where it runs.")
      .def_prop_ro(
          "timings",
          [](PythonStitcher& self) { return self.run({}, [&] { return self.stitcher.timings(); }); },
          "Of each stage so far.");
}

}  // namespace

void bind_stitching(nb::module_& module) {
  bind_panorama(module);
  bind_stitcher(module);
  def_with_options(
      module, "stitch", stitch_all,
      "Turns files, folders or arrays, in any order, into a panorama: the largest, if they make "
      "several. It warns of photos that it leaves out.\n\n"
      "`width` is in pixels, and 0 keeps the photos' scale. `crop` keeps the largest rectangle "
      "that is wholly covered, and `alpha` makes the rest "
      "transparent. `masks` is a folder of masks named as the files. For tiles, `grid` is the scan's "
      "(columns, rows), and `positions` is Fiji's TileConfiguration.txt. `progress` is called with "
      "each stage and the share done; it may raise to cancel.");
}

}  // namespace pixmoor::python
