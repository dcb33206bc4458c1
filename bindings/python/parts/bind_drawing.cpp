// Python bindings for pictures of keypoints and matches.
#include "base/fail.h"
#include "call.h"
#include "parts.h"
#include "parts/feature_arrays.h"

namespace pixmoor::python {
namespace {

using GivenKeypoints = Annotated<nb::detail::const_name("pixmoor.Features | pixmoor.ArrayLike")>;
using GivenMatches = Annotated<nb::detail::const_name("pixmoor.Matches | numpy.typing.ArrayLike")>;
using GivenInliers = Annotated<nb::detail::const_name("numpy.typing.ArrayLike")>;

std::vector<Keypoint> keypoints_of(nb::handle given) {
  return keypoints_from(nb::isinstance<Owned<Features>>(given) ? given.attr("keypoints") : nb::borrow(given));
}

std::vector<Match> matches_of(nb::handle given) {
  const nb::object array = nb::module_::import_("numpy").attr("asarray")(
      nb::isinstance<Owned<Matches>>(given) ? given.attr("read")() : nb::borrow(given));
  const bool has_fields = !array.attr("dtype").attr("names").is_none();
  const nb::object pairs = has_fields ? array[nb::cast(std::vector<std::string>{"query", "train"})] : array;
  std::vector<std::pair<int, int>> indices;
  if (!nb::try_cast(pairs.attr("tolist")(), indices))
    fail<InputError>("matches must be Matches, what their read() gives, or rows of two indices");
  std::vector<Match> matches;
  for (const auto& [query, train] : indices) matches.push_back({query, train});
  return matches;
}

// OpenCV's masks are columns of uint8, which NumPy would take for indices.
std::vector<int> inliers_from(nb::handle given, int count) {
  if (given.is_none()) return indices_from(nb::slice(nb::none(), nb::none(), nb::none()), count);
  const nb::object flat = nb::module_::import_("numpy").attr("ravel")(given);
  if (nb::len(flat) == 0) return {};
  const bool is_mask = flat.attr("dtype").equal(nb::str("uint8"));
  return indices_from(is_mask ? flat.attr("astype")("bool") : flat, count);
}

}  // namespace

void bind_drawing(nb::module_& module) {
  module.def(
      "draw_keypoints",
      [](const Image& image, const GivenKeypoints& given) {
        const std::vector<Keypoint> keypoints = keypoints_of(given);
        return without_gil([&] { return draw_keypoints(image, keypoints); });
      },
      "image"_a, "keypoints"_a,
      "A new RGB picture of uint8 on the host, with a circle of its size and a line at its angle for each "
      "keypoint. Waits.");
  module.def(
      "draw_matches",
      [](const Image& a, const GivenKeypoints& in_a, const Image& b, const GivenKeypoints& in_b,
         const GivenMatches& given, const GivenInliers& inliers) {
        const std::vector<Keypoint> a_keypoints = keypoints_of(in_a);
        const std::vector<Keypoint> b_keypoints = keypoints_of(in_b);
        const std::vector<Match> matches = matches_of(given);
        const std::vector<int> good = inliers_from(inliers, static_cast<int>(matches.size()));
        return without_gil([&] { return draw_matches(a, a_keypoints, b, b_keypoints, matches, good); });
      },
      "a"_a, "a_keypoints"_a, "b"_a, "b_keypoints"_a, "matches"_a, nb::kw_only(), "inliers"_a = nb::none(),
      "Both pictures side by side, with inliers in green and other matches in red. Up to 60 inliers are "
      "joined "
      "by lines. `inliers` is a mask of bool or uint8, or indices of the matches; without it all are "
      "inliers. Waits.");
}

}  // namespace pixmoor::python
