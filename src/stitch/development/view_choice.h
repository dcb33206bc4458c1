#pragma once

#include "stitch/development/development.h"

namespace pixmoor {

/// Puts one view in place of each bracket's views. It sets only the members that list the views.
Development choose_views(Stream& stream, PhotoStore& store, BracketFinder& finder, const Layout& layout);

}  // namespace pixmoor
