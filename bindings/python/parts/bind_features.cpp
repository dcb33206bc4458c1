#include "base/fail.h"
#include "call.h"
#include "features/matching/match.h"
#include "features/padded.h"
#include "parts.h"
#include "parts/feature_arrays.h"
#include "records.h"

namespace pixmoor::python {
namespace {

using OwnedFeatures = Owned<Features>;
using OwnedMatches = Owned<Matches>;

struct Padded {
  Array keypoints;
  Array descriptors;
  Array count;
  Array overflowed;
};

// OpenCV's SIFT stores its integer descriptors as floats, and FLANN's users so store ORB's. Those become
// bytes.
Image narrowed(const Image& descriptors) {
  const int width = descriptors.width();
  if (descriptors.shape() != Shape{width, descriptors.height(), 1, ElementType::f32} ||
      descriptors.height() == 0 || (width != descriptor_bytes && width != binary_descriptor_bytes))
    return descriptors;
  const auto is_byte = [](float value) { return value >= 0 && value <= 255 && value == std::floor(value); };
  Image bytes({width, descriptors.height()});
  for (int y = 0; y < bytes.height(); ++y) {
    const std::span row(descriptors.row<float>(y), width);
    if (!std::ranges::all_of(row, is_byte)) return descriptors;
    std::ranges::transform(row, bytes.row(y), [](float value) { return static_cast<std::uint8_t>(value); });
  }
  return bytes;
}

void upload_features(OwnedFeatures* self, const In& keypoints, In& descriptors, const DeviceChoice& device,
                     const StreamChoice& stream) {
  const std::vector<Keypoint> points = keypoints_from(keypoints.object());
  descriptors.set_name("descriptors");
  new (self) OwnedFeatures(Call(device, stream).add(descriptors).run([&](Stream& on) {
    return OwnedFeatures{descriptors.is_on_host() ? Features(on, points, narrowed(descriptors.on_host()))
                                                  : Features::from_device(on, points, descriptors.on(on)),
                         on.device()};
  }));
}

template <class Read>
auto read(const OwnedFeatures& self, const Read& how) {
  return Call().add(self).run([&](Stream& on) { return std::invoke(how, self.handle, on); });
}

Padded padded_of(Stream& on, const OwnedFeatures& self) {
  const PaddedFeatures padded = pad_features(on, self.handle);
  const Device& device = on.device();
  return {{padded.keypoints, device},
          {padded.descriptors, device},
          {padded.count, device, {}},
          {padded.overflowed, device, {}}};
}

OwnedFeatures select(const OwnedFeatures& self, const Annotated<nb::detail::const_name("object")>& index) {
  const std::vector<int> indices = indices_from(index, read(self, &Features::size));
  return {read(self, [&](const Features& all, Stream& on) { return all.select(on, indices); }), self.device};
}

template <class Record>
nb::bytes to_bytes(std::span<const Record> records) {
  return nb::bytes(records.data(), records.size_bytes());
}

template <class Record>
std::vector<Record> from_bytes(nb::handle given) {
  const auto bytes = nb::cast<nb::bytes>(given);
  std::vector<Record> records(bytes.size() / sizeof(Record));
  std::ranges::copy_n(static_cast<const std::byte*>(bytes.data()),
                      std::ssize(std::as_bytes(std::span(records))),
                      std::as_writable_bytes(std::span(records)).begin());
  return records;
}

// A pickle names no device, since the process that opens it may have others. It begins with its version.
constexpr int pickle_version = 1;

void require_known_pickle(const nb::tuple& state) {
  const int version = nb::cast<int>(state[0]);
  if (version > pickle_version)
    fail<InputError>("the pickle is of version {}, which needs a later pixmoor", version);
}

nb::tuple state_of_features(const OwnedFeatures& self) {
  const std::vector<Keypoint> keypoints = read(self, &Features::keypoints);
  return nb::make_tuple(
      pickle_version, to_bytes(std::span(keypoints)),
      read(self, [](const Features& all, Stream& on) { return to_host(on, all.descriptors(on)); }));
}

void restore_features(OwnedFeatures* self, const nb::tuple& state) {
  require_known_pickle(state);
  const auto keypoints = from_bytes<Keypoint>(state[1]);
  const Image descriptors = image_from_python(state[2]);
  new (self) OwnedFeatures(Call().run(
      [&](Stream& on) { return OwnedFeatures{Features(on, keypoints, descriptors), on.device()}; }));
}

/// What a batch of matches is made of.
struct Matched {
  Matched(const std::vector<OwnedFeatures>& all, const std::vector<std::pair<int, int>>& indices) {
    for (const OwnedFeatures& one : all) {
      features.push_back(one.handle);
      mutexes.push_back(one.mutexes.front());
    }
    for (const auto& [query, train] : indices) pairs.push_back({query, train});
  }

  std::vector<Features> features;
  std::vector<FeaturePair> pairs;
  Mutexes mutexes = new_mutex();
};

// Matches keep their features, which the estimators need.
nb::tuple state_of_matches(const OwnedMatches& self) {
  const MatchBatch& batch = MatchBatch::of(self.handle);
  nb::list features;
  for (std::size_t i = 0; i < batch.features.size(); ++i)
    features.append(OwnedFeatures{batch.features[i], self.device, {self.mutexes.at(i + 1)}});
  nb::list pairs;
  nb::list lists;
  for (const auto& [query, train] : batch.pairs) pairs.append(nb::make_tuple(query, train));
  for (const auto& list : Call().add(self).run([&](Stream& on) { return fetched_matches(on, self.handle); }))
    lists.append(to_bytes(std::span(list)));
  return nb::make_tuple(pickle_version, features, pairs, lists);
}

void restore_pickled_matches(OwnedMatches* self, const nb::tuple& state) {
  require_known_pickle(state);
  const auto features = nb::cast<std::vector<OwnedFeatures>>(state[1]);
  const Matched matched(features, nb::cast<std::vector<std::pair<int, int>>>(state[2]));
  std::vector<std::vector<kernels::StoredMatch>> lists;
  for (const nb::handle list : state[3]) lists.push_back(from_bytes<kernels::StoredMatch>(list));
  Call call;
  for (const OwnedFeatures& one : features) call.add(one);
  new (self) OwnedMatches(call.run([&](Stream& on) {
    return OwnedMatches{restore_matches(on, matched.features, matched.pairs, lists), on.device(),
                        matched.mutexes};
  }));
}

void bind_results(nb::module_& module) {
  nb::class_<Padded> padded(
      module, "PaddedFeatures",
      "Features on the device, in arrays whose size the host knows. The rows past `count` are 0.");
  def_fields<Padded>(
      padded,
      field("keypoints", &Padded::keypoints, "Rows of float32: x, y, size, angle, response and octave."),
      field("descriptors", &Padded::descriptors, "Rows of uint8 or float32; the features' own memory."),
      field("count", &Padded::count, "One int32."),
      field("overflowed", &Padded::overflowed,
            "One int32: 1 if a regular pattern gave more than there was room for. Reading the features on "
            "the host mends that."));

  nb::class_<OwnedFeatures> features(
      module, "Features",
      "Keypoints and their descriptors, on a device. The first read waits for their number.");
  features
      .def("__init__", upload_features, "keypoints"_a, "descriptors"_a, nb::kw_only(),
           "device"_a = nb::none(), "stream"_a = nb::none(),
           "Uploads features found elsewhere: keypoints as below or as rows that begin with x and y, and "
           "descriptors of 128 or 32 bytes, or of any number of floats. Those on a device stay there.")
      .def("__getitem__", select, "index"_a,
           "A copy of the features that a slice, a list of indices or a mask of booleans selects.")
      .def("__getstate__", state_of_features)
      .def("__setstate__", restore_features)
      .def("__len__", [](const OwnedFeatures& self) { return read(self, &Features::size); })
      .def_prop_ro(
          "keypoints",
          [](const OwnedFeatures& self) { return to_structured(read(self, &Features::keypoints)); },
          "A structured NumPy array of x, y, size, angle, response and octave, as in OpenCV. Waits.")
      .def_prop_ro(
          "descriptors",
          [](const OwnedFeatures& self) { return Array(read(self, &Features::descriptors), self.device); },
          "One row of uint8 or float32 for each keypoint, still on the device.")
      .def_prop_ro("device", [](const OwnedFeatures& self) { return self.device; }, "Where they lie.");
  def_operator(features, "padded", padded_of, nb::kw_only(),
               "The same for other GPU code, with no wait. There are `max_features` rows at most.");

  nb::class_<OwnedMatches>(module, "Matches", "The matches of a batch of pairs, on a device.")
      .def(
          "read",
          [](const OwnedMatches& self, int pair) {
            return to_structured(
                Call().add(self).run([&](Stream& on) { return self.handle.read(on, pair); }));
          },
          "pair"_a = 0,
          "A structured NumPy array of query, train, distance and second_distance, by rising query. The "
          "first call waits.")
      .def("__getstate__", state_of_matches)
      .def("__setstate__", restore_pickled_matches);
}

OwnedMatches match_pairs(Stream& on, const std::vector<OwnedFeatures>& all,
                         const std::vector<std::pair<int, int>>& indices, float ratio, bool cross_check) {
  const Matched matched(all, indices);
  return {match(on, matched.features, matched.pairs, {ratio, cross_check}), on.device(), matched.mutexes};
}

}  // namespace

void bind_features(nb::module_& module) {
  bind_results(module);
  const double ratio = as_written(MatchOptions().ratio);
  def_operator(
      module, "match",
      [](Stream& on, const OwnedFeatures& query, const OwnedFeatures& train, float wanted, bool cross_check) {
        return match_pairs(on, {query, train}, {{0, 1}}, wanted, cross_check);
      },
      "query"_a, "train"_a, nb::kw_only(), "ratio"_a = ratio, "cross_check"_a = false,
      "Enqueues an exact search for the two nearest descriptors, and keeps a match if distance < ratio * "
      "second_distance.");
  def_operator(module, "match_pairs", match_pairs, "features"_a, "pairs"_a, nb::kw_only(), "ratio"_a = ratio,
               "cross_check"_a = false, "The same for many (query, train) pairs of indices at once.");
}

}  // namespace pixmoor::python
