// What a PanoramaEditor holds: the document and its history, and what has been worked out from it so far.
#pragma once

#include "pixmoor/editor.h"
#include "stitch/editor/draft_renderer.h"
#include "stitch/stitch_job.h"

namespace pixmoor {

/// One step of the history.
struct EditedPanorama {
  /// Its photometry and its seams are unset from a change until they are found anew.
  Layout layout;
  std::vector<PlacedPhoto> unplaced;
  std::uint64_t revision = 0;
};

struct PanoramaEditor::State {
  State(Stitcher given, Project whole, std::size_t index);

  /// How much of what was worked out a change leaves standing.
  enum class Outdates : std::uint8_t { angles, frame, tones, seams, photometry };
  /// Call it after each change to `now`.
  void changed(Outdates what);
  void restore(std::size_t step);
  /// These plan what is out of date. After a stroke, the scene stays a rough one until the commit.
  Scene& scene();
  void plan_frame_again();
  /// The same, but a crop that was drawn stays where it is on the surface, if the canvas moves under it.
  void plan_frame_round_window();
  /// Makes the rough scene follow a stroke.
  void relabel();
  PlacedPhoto& placed(int photo);

  Stitcher stitcher;
  StitchJob& job = job_of(stitcher);
  Project project;
  std::size_t panorama = 0;

  EditedPanorama now;
  std::vector<EditedPanorama> history;
  std::size_t position = 0;
  std::uint64_t revisions = 0;
  bool is_changed = false;
  std::vector<PlacedPhoto> all_photos;
  std::vector<Camera> cameras;
  /// The plane of the last upright that was marked, while nothing else has changed.
  std::optional<Vector3> last_upright;

  std::optional<Scene> planned;
  bool is_scene_rough = false;
  OutputFrame frame;
  DraftRenderer drafts;
  std::optional<Composition> exact_plan;
  std::optional<Box> kept;
  std::optional<std::vector<std::array<Vector3, 2>>> seam_lines;
};

}  // namespace pixmoor
