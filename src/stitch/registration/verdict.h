#pragma once

#include "stitch/registration/alignment.h"

namespace pixmoor {

/// Judges cameras by their matches and by the previews. Throws NoAnswerError, with the likely cause, if they
/// are wrong as a whole; otherwise warns of each overlap that is doubtful. `hints` may be empty.
void judge_alignment(const Alignment& alignment, const AlignmentProblem& problem,
                     std::span<const ViewHints* const> hints, std::span<const std::string> names);

}  // namespace pixmoor
