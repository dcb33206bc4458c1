// Development: all that brings a panorama's photos to one colour space and one response, so that they can be
// compared and blended. Ordinary photos that share a space are left as they are.
#pragma once

#include "pixmoor/stitch.h"
#include "stitch/brackets/brackets.h"
#include "stitch/photometry/photometry.h"

namespace pixmoor {

/// A photo of a layout that has been merged into a view.
struct StackedPhoto {
  int position = 0;              ///< Its index in Layout::photos.
  std::array<double, 3> gain{};  ///< From its light to the view's.
};

/// The views are sorted by fingerprint, so that the order of the input does not change the result.
struct Development {
  /// The indices in Layout::photos of all that a view shows.
  std::vector<int> positions_in(std::size_t view) const;

  std::vector<int> positions;  ///< Each view's index in Layout::photos.
  std::vector<int>
      originals;  ///< The store's index of each view's own photo, which for a bracket is its reference.
  std::vector<int> photos;  ///< The same, or that of the photo that was derived from it.
  std::vector<std::vector<StackedPhoto>>
      stacks;  ///< For each view, its bracket if it has one, the darkest first.

  ColourEncoding colours;  ///< With `icc_profile`, of the result.
  std::vector<std::uint8_t> icc_profile;
  ResponsePrior response;
  /// If the photos hold coded light: the curve of the display for which they have yet to be rendered.
  std::optional<Curve> display;
  double display_gain = 1;                  ///< From their light to that in which the display's white is 1.
  std::optional<LightCoding> measurements;  ///< If the photos are such: what their values stand for.
};

/// The layout's photos must have been loaded, and have their thumbnails finished. For a result in linear
/// light the primaries are named ones. It waits.
Development develop(Stream& stream, PhotoStore& store, BracketFinder& brackets, const Layout& layout,
                    bool is_linear);

/// Does the same for the views that were chosen, with the photos of another store.
void develop_plane(Stream& stream, PhotoStore& store, Development& development, const Layout& layout,
                   bool is_linear);

/// Replaces photos of coded light by their rendering for the display. It waits.
void render_for_display(Stream& stream, PhotoStore& store, Development& development,
                        std::span<const Camera> cameras, std::vector<Exposure> exposures,
                        const StitchOptions& options);

}  // namespace pixmoor
