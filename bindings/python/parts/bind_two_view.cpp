#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "base/fail.h"
#include "call.h"
#include "parts.h"
#include "pixmoor/geometry.h"
#include "records.h"

namespace pixmoor::python {
namespace {

using Numbers = Annotated<nb::detail::const_name("numpy.typing.ArrayLike")>;
using Doubles = nb::ndarray<const double, nb::c_contig>;
using TwoCameras = std::pair<Intrinsics, Intrinsics>;
using Cameras = std::optional<std::variant<Intrinsics, TwoCameras>>;
using BatchCameras = std::optional<std::variant<Intrinsics, TwoCameras, std::vector<TwoCameras>>>;

struct Fitted {
  NumpyArray matrix;
  NumpyArray inliers;
  double rms_error;
  int samples;
  bool is_planar;
  NumpyArray rotation;
  NumpyArray translation;
  NumpyArray points;
};

template <class Values, class... Shape>
NumpyArray to_numpy(const Values& values, const char* type, Shape... shape) {
  const nb::bytearray bytes(std::data(values), std::size(values) * sizeof(values[0]));
  return nb::module_::import_("numpy").attr("frombuffer")(bytes, type).attr("reshape")(shape...);
}

std::optional<Fitted> to_python(const Geometry& geometry) {
  if (!geometry.found) return std::nullopt;
  return Fitted{to_numpy(geometry.matrix.values, "f8", 3, 3),
                to_numpy(geometry.inliers, "i4", -1),
                geometry.rms_error,
                geometry.samples,
                geometry.is_planar,
                to_numpy(geometry.rotation.values, "f8", 3, 3),
                to_numpy(std::array{geometry.translation}, "f8", 3),
                to_numpy(geometry.points, "f8", -1, 3)};
}

std::vector<std::optional<Fitted>> to_python(const std::vector<Geometry>& geometries) {
  std::vector<std::optional<Fitted>> results;
  results.reserve(geometries.size());
  for (const Geometry& geometry : geometries) results.push_back(to_python(geometry));
  return results;
}

Doubles doubles_from(nb::handle given) {
  return nb::cast<Doubles>(nb::module_::import_("numpy").attr("ascontiguousarray")(given, "f8"));
}

// OpenCV's shape (N, 1, 2) is taken too.
Doubles positions_from(nb::handle given, const char* name) {
  const Doubles array = doubles_from(given);
  if (array.size() > 0 && (array.shape(array.ndim() - 1) != 2 || array.size() != 2 * array.shape(0)))
    fail<InputError>("`{}` has the shape {}; expected rows of x and y", name,
                     nb::repr(nb::module_::import_("numpy").attr("shape")(given)).c_str());
  return array;
}

std::vector<Correspondence> matches_from(nb::handle first, nb::handle second) {
  const Doubles a = positions_from(first, "a");
  const Doubles b = positions_from(second, "b");
  if (a.size() != b.size()) fail<InputError>("`a` has {} points, but `b` has {}", a.size() / 2, b.size() / 2);
  std::vector<Correspondence> matches(a.size() / 2);
  for (std::size_t i = 0; i < matches.size(); ++i)
    matches[i] = {{a.data()[2 * i], a.data()[2 * i + 1]}, {b.data()[2 * i], b.data()[2 * i + 1]}};
  return matches;
}

void fill(std::vector<Correspondence>& matches, double Correspondence::* member, nb::handle given,
          const char* name) {
  if (given.is_none()) return;
  const Doubles values = doubles_from(given);
  if (values.size() != matches.size())
    fail<InputError>("`{}` has {} values for {} matches", name, values.size(), matches.size());
  for (std::size_t i = 0; i < matches.size(); ++i) matches[i].*member = values.data()[i];
}

template <class Choice>
CameraPair shared_cameras(const std::optional<Choice>& given) {
  if (!given) return {};
  if (const auto* one = std::get_if<Intrinsics>(&*given)) return {*one, *one};
  if (const auto* two = std::get_if<TwoCameras>(&*given)) return {two->first, two->second};
  return {};
}

std::vector<CameraPair> cameras_of_each(const BatchCameras& given) {
  std::vector<CameraPair> cameras;
  if (const auto* list = given ? std::get_if<std::vector<TwoCameras>>(&*given) : nullptr) {
    for (const auto& [a, b] : *list) cameras.push_back({a, b});
  }
  return cameras;
}

/// Binds `body(arguments..., options)` with the options as keywords. A batch also gets each pair's cameras.
template <class Choice, class... Arguments>
struct Fit {
  template <class Body, class... Extra>
  static void def(nb::module_& module, const char* name, Body body, const Extra&... extra) {
    const GeometryOptions usual;
    module.def(
        name,
        [body](const Arguments&... arguments, GeometryModel model, double threshold, double confidence,
               int max_samples, std::uint32_t seed, const Choice& cameras) {
          const GeometryOptions options{model,       threshold, confidence,
                                        max_samples, seed,      shared_cameras(cameras)};
          if constexpr (std::is_same_v<Choice, BatchCameras>) {
            return to_python(body(arguments..., options, cameras_of_each(cameras)));
          } else {
            return to_python(body(arguments..., options));
          }
        },
        extra..., "model"_a = usual.model, "threshold"_a = usual.threshold, "confidence"_a = usual.confidence,
        "max_samples"_a = usual.max_samples, "seed"_a = usual.seed, "cameras"_a = nb::none());
  }
};

void bind_result(nb::module_& module) {
  nb::class_<Fitted> type(module, "Geometry", "A model of two views, with the matches that agree with it.");
  type.def(nb::init<NumpyArray, NumpyArray, double, int, bool, NumpyArray, NumpyArray, NumpyArray>(),
           "matrix"_a, "inliers"_a, "rms_error"_a, "samples"_a, "is_planar"_a, "rotation"_a, "translation"_a,
           "points"_a);
  def_fields<Fitted>(
      type,
      field("matrix", &Fitted::matrix,
            "3x3. A homography, affine map or similarity takes a to b; the other two have b' M a = 0."),
      field("inliers", &Fitted::inliers, "The indices of the matches within the threshold, ascending."),
      field("rms_error", &Fitted::rms_error, "Of the inliers, in pixels."),
      field("samples", &Fitted::samples, "The number of minimal samples drawn."),
      field("is_planar", &Fitted::is_planar,
            "For a fundamental or essential matrix: the scene is flat or the camera only turned, so that "
            "others "
            "fit as well."),
      field("rotation", &Fitted::rotation,
            "For an essential matrix: x in camera a's frame is rotation @ x + translation in b's."),
      field("translation", &Fitted::translation, "For an essential matrix: of length 1."),
      field("points", &Fitted::points, "For an essential matrix: each inlier in camera a's frame."));
  finish_record(type, nb::make_tuple("matrix", "inliers", "rms_error", "samples", "is_planar", "rotation",
                                     "translation", "points"));
}

void bind_single_fits(nb::module_& module) {
  Fit<Cameras, Owned<Matches>, int, StreamChoice>::def(
      module, "fit_geometry",
      [](const Owned<Matches>& matches, int pair, const StreamChoice& stream,
         const GeometryOptions& options) {
        return Call(nb::none(), stream).add(matches).run([&](Stream& on) {
          return fit_geometry(on, matches.handle, options, pair);
        });
      },
      "Fits a model to matches by RANSAC, or gives None if they fix none. `threshold` is an inlier's largest "
      "error in pixels; it and `max_samples` are chosen for the model if 0. An essential matrix needs "
      "`cameras`: one for both images, or one each.",
      "matches"_a, nb::kw_only(), "pair"_a = 0, "stream"_a = nb::none());
  Fit<Cameras, Owned<Features>, Owned<Features>, StreamChoice>::def(
      module, "fit_geometry",
      [](const Owned<Features>& a, const Owned<Features>& b, const StreamChoice& stream,
         const GeometryOptions& options) {
        return Call(nb::none(), stream).add(a).add(b).run([&](Stream& on) {
          return fit_geometry(on, a.handle, b.handle, options);
        });
      },
      "The same after match(a, b).", "a"_a, "b"_a, nb::kw_only(), "stream"_a = nb::none());
  Fit<Cameras, Numbers, Numbers, Numbers, Numbers>::def(
      module, "fit_geometry",
      [](nb::handle a, nb::handle b, nb::handle sigma, nb::handle ambiguity, const GeometryOptions& options) {
        std::vector<Correspondence> matches = matches_from(a, b);
        fill(matches, &Correspondence::sigma, sigma, "sigma");
        fill(matches, &Correspondence::ambiguity, ambiguity, "ambiguity");
        return without_gil([&] { return fit_geometry(matches, options); });
      },
      "The same for rows of x and y. Matches of low `sigma` weigh more, and those of low `ambiguity` are "
      "sampled "
      "more often.",
      "a"_a, "b"_a, nb::kw_only(), "sigma"_a = nb::none(), "ambiguity"_a = nb::none());
}

void bind_batches(nb::module_& module) {
  Fit<BatchCameras, Owned<Matches>, StreamChoice>::def(
      module, "fit_geometries",
      [](const Owned<Matches>& matches, const StreamChoice& stream, const GeometryOptions& options,
         const std::vector<CameraPair>& cameras) {
        return Call(nb::none(), stream).add(matches).run([&](Stream& on) {
          return fit_geometries(on, matches.handle, options, cameras);
        });
      },
      "Fits every pair of match_pairs() on all cores, each as fit_geometry() would. `cameras` may also be a "
      "list with a tuple of two for each pair.",
      "matches"_a, nb::kw_only(), "stream"_a = nb::none());
  using Pairs = std::vector<std::pair<Numbers, Numbers>>;
  Fit<BatchCameras, Pairs>::def(
      module, "fit_geometries",
      [](const Pairs& given, const GeometryOptions& options, const std::vector<CameraPair>& cameras) {
        std::vector<std::vector<Correspondence>> pairs;
        for (const auto& [a, b] : given) pairs.push_back(matches_from(a, b));
        return without_gil([&] { return fit_geometries(pairs, options, cameras); });
      },
      "The same for a list of (a, b), each with rows of x and y.", "pairs"_a, nb::kw_only());
}

std::pair<NumpyArray, NumpyArray> positions_of(const Owned<Matches>& matches, int pair,
                                               const StreamChoice& stream) {
  const std::vector<Correspondence> points = Call(nb::none(), stream).add(matches).run([&](Stream& on) {
    return matched_points(on, matches.handle, pair);
  });
  const auto side = [&](Vector2 Correspondence::* member) {
    std::vector<Vector2> positions(points.size());
    std::ranges::transform(points, positions.begin(), member);
    return to_numpy(positions, "f8", -1, 2);
  };
  return {side(&Correspondence::a), side(&Correspondence::b)};
}

}  // namespace

void bind_two_view(nb::module_& module) {
  bind_result(module);
  bind_single_fits(module);
  bind_batches(module);
  module.def(
      "matched_points", positions_of, "matches"_a, nb::kw_only(), "pair"_a = 0, "stream"_a = nb::none(),
      "The rows of x and y in the query and in the train image, in the order of Matches.read(). Waits.");
}

}  // namespace pixmoor::python
