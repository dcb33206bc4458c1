#include "call.h"
#include "parts.h"
#include "parts/feature_arrays.h"
#include "records.h"

namespace pixmoor::python {
namespace {

using OwnedFeatures = Owned<Features>;

/// The features of one picture, or a list of them for a batch.
template <class Source>
auto owned(const Stream& on, const std::vector<Features>& found) {
  std::vector<OwnedFeatures> all;
  for (const Features& features : found) all.push_back({features, on.device()});
  if constexpr (std::is_same_v<Source, Pictures>) {
    return all;
  } else {
    return all[0];
  }
}

template <class Source>
int count_in(const Source& source) {
  return std::is_same_v<Source, Pictures> ? source.picture_count() : 1;
}

template <class Source>
void def_sift(nb::module_& module, const char* name, const char* source_name, const char* summary) {
  const SiftOptions usual;
  def_operator(
      module, name,
      [](Stream& on, Source& image, int max_features, float contrast_threshold, float edge_threshold,
         bool double_image, double data_range, Source& mask, bool root) {
        const SiftOptions options{
            max_features, contrast_threshold, edge_threshold, double_image, data_range, mask.on(on), root};
        return owned<Source>(on, sift_batch(on, image.on(on), count_in(image), options));
      },
      nb::arg(source_name), nb::kw_only(), "max_features"_a = usual.max_features,
      "contrast_threshold"_a = as_written(usual.contrast_threshold),
      "edge_threshold"_a = usual.edge_threshold, "double_image"_a = usual.double_image, "data_range"_a = 0,
      "mask"_a = nb::none(), "root"_a = usual.root, summary);
}

template <class Source>
void def_orb(nb::module_& module, const char* name, const char* source_name, const char* summary) {
  const OrbOptions usual;
  def_operator(
      module, name,
      [](Stream& on, Source& image, int max_features, int levels, float scale_factor, int fast_threshold,
         bool spread, Source& mask, const std::optional<std::vector<OrbTest>>& pattern, double data_range) {
        const OrbOptions options{max_features,
                                 levels,
                                 scale_factor,
                                 fast_threshold,
                                 spread,
                                 mask.on(on),
                                 pattern.value_or(std::vector<OrbTest>()),
                                 data_range};
        return owned<Source>(on, orb_batch(on, image.on(on), count_in(image), options));
      },
      nb::arg(source_name), nb::kw_only(), "max_features"_a = usual.max_features, "levels"_a = usual.levels,
      "scale_factor"_a = as_written(usual.scale_factor), "fast_threshold"_a = usual.fast_threshold,
      "spread"_a = usual.spread, "mask"_a = nb::none(), "pattern"_a = nb::none(), "data_range"_a = 0,
      summary);
}

using Keypoints = Annotated<nb::detail::const_name("object")>;

OwnedFeatures describe_given(In& image, const Keypoints& keypoints, bool double_image, double data_range,
                             bool root, const DeviceChoice& device, const StreamChoice& stream) {
  const std::vector<Keypoint> points = keypoints_from(keypoints);
  image.set_name("image");
  return Call(device, stream).add(image).run([&](Stream& on) {
    const SiftOptions options{.double_image = double_image, .data_range = data_range, .root = root};
    return OwnedFeatures{describe_sift(on, image.on(on), points, options), on.device()};
  });
}

}  // namespace

void bind_detectors(nb::module_& module) {
  def_sift<In>(module, "sift", "image",
               "Enqueues SIFT on grey, RGB or RGBA of uint8, uint16 or floats. Keypoints come strongest "
               "first; a cap of 0 keeps all. `data_range` is the value of white, and 0 finds the range in "
               "use. `mask` is 0 where no keypoint may lie, and `root` gives RootSIFT.");
  def_sift<Pictures>(
      module, "sift_batch", "pictures",
      "As sift, for each of (N, H, W, C) in one set of launches. A mask is (H, W) for all, or (N, H, W, 1).");
  def_orb<In>(module, "orb", "image",
              "Enqueues ORB on an image as sift takes. `mask` is 0 where no keypoint may lie, and `pattern` "
              "has 256 tests of x1, y1, x2, y2.");
  def_orb<Pictures>(module, "orb_batch", "pictures", "As orb, for a batch as sift_batch takes.");
  module.def("describe_sift", describe_given, "image"_a, "keypoints"_a, nb::kw_only(),
             "double_image"_a = true, "data_range"_a = 0, "root"_a = false, "device"_a = nb::none(),
             "stream"_a = nb::none(),
             "Enqueues SIFT's descriptors of keypoints as Features takes them, in their order. Their "
             "positions, sizes and angles are read.");
}

}  // namespace pixmoor::python
