// A panning video as the input of a stitch.
#pragma once

#include <filesystem>

#include "pixmoor/progress.h"
#include "stitch/photo_store.h"

namespace pixmoor {

/// Chooses sharp frames that cover the pan, and gives them as photos. `mask` is a picture that applies to
/// every frame, or is empty. Throws NoAnswerError if the video shows no pan.
PhotoStore read_clip(const std::filesystem::path& clip, const std::filesystem::path& mask,
                     StageTimer& stages);

}  // namespace pixmoor
