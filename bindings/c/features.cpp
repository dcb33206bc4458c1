#include "pixmoor/features.h"

#include <bit>

#include "boundary.h"

using namespace pixmoor;
using namespace pixmoor::c;

namespace {

DeviceArray mask_of(pixmoor_array mask) {
  return mask != nullptr ? *find(mask, "options.mask") : DeviceArray();
}

}  // namespace

pixmoor_status pixmoor_sift(pixmoor_stream stream, pixmoor_array image, const pixmoor_sift_options* options,
                            pixmoor_features* features) {
  return make_handle(stream, features, [&](Stream& on) {
    const auto given = options_or(options, PIXMOOR_SIFT_DEFAULTS);
    return sift(on, *find(image, "image"),
                {given.max_features, given.contrast_threshold, given.edge_threshold, given.double_image != 0,
                 0, mask_of(given.mask), given.root != 0});
  });
}

pixmoor_status pixmoor_orb(pixmoor_stream stream, pixmoor_array image, const pixmoor_orb_options* options,
                           pixmoor_features* features) {
  return make_handle(stream, features, [&](Stream& on) {
    const auto given = options_or(options, PIXMOOR_ORB_DEFAULTS);
    return orb(on, *find(image, "image"),
               {given.max_features, given.levels, given.scale_factor, given.fast_threshold, given.spread != 0,
                mask_of(given.mask)});
  });
}

pixmoor_status pixmoor_features_read(pixmoor_stream stream, pixmoor_features features,
                                     pixmoor_keypoint* keypoints, int32_t capacity, int32_t* count) {
  return guarded_on(stream, [&](Stream& on) {
    const auto found = find(features, "features");
    if (capacity == 0) {
      required(count, "count") = found->size(on);
    } else {
      copy_out(found->keypoints(on), list_of(keypoints, capacity, "keypoints"), count);
    }
  });
}

pixmoor_status pixmoor_features_descriptors(pixmoor_stream stream, pixmoor_features features,
                                            pixmoor_array* descriptors) {
  return make_handle(stream, descriptors,
                     [&](Stream& on) { return find(features, "features")->descriptors(on); });
}

pixmoor_status pixmoor_match_features(pixmoor_stream stream, pixmoor_features query, pixmoor_features train,
                                      float ratio, int32_t cross_check, pixmoor_matches* matches) {
  return make_handle(stream, matches, [&](Stream& on) {
    return match(on, *find(query, "query"), *find(train, "train"), {ratio, cross_check != 0});
  });
}

pixmoor_status pixmoor_matches_read(pixmoor_stream stream, pixmoor_matches matches, pixmoor_match* list,
                                    int32_t capacity, int32_t* count) {
  return guarded_on(stream, [&](Stream& on) {
    copy_out(find(matches, "matches")->read(on), list_of(list, capacity, "list"), count);
  });
}
