// The steps of planning a composition that decide its values: exposure, tone and the form of its pixels.
#pragma once

#include "stitch/composition.h"
#include "stitch/parallax/seam_points.h"

namespace pixmoor {

/// Gives the plan's layout a photometry with that checksum, unless it has one that the options let it keep.
void plan_photometry(Composition& plan, const PhotoStore& store, const LowResWarps& low_res,
                     std::uint32_t checksum, const StitchOptions& options);

/// Corrects `low_res` too, since seams are cut between the photos as they will look. Returns the tones that
/// do so, which are the plan's unless that is linear. Photos of coded light may be replaced by their
/// rendering.
std::vector<PhotoTone> plan_tones(Stream& stream, PhotoStore& store, Composition& plan, LowResWarps& low_res,
                                  const StitchOptions& options);

/// Evens out the seams. `tones` are those that plan_tones() returned.
void plan_seam_gains(Composition& plan, const PhotoStore& store, std::span<const PhotoTone> tones,
                     std::span<const SeamPoint> points, const StitchOptions& options);

/// The bands of the blend on a canvas of that scale.
int choose_bands(const Composition& plan, const PhotoStore& store, std::span<const SeamPoint> points,
                 const Canvas& canvas, const StitchOptions& options);

void plan_pixels(Composition& plan, const PhotoStore& store, const StitchOptions& options);

/// Rendered pixels as the result has them, which is as f32 if the plan has a unit.
Image in_own_unit(const Image& rendered, const Composition& plan);

}  // namespace pixmoor
