#include "stitch/development/view_choice.h"

#include <map>

#include "stitch/project/layout.h"

namespace pixmoor {

Development choose_views(Stream& stream, PhotoStore& store, BracketFinder& finder, const Layout& layout) {
  std::map<int, std::vector<int>> views_of;
  for (int position = 0; position < std::ssize(layout.photos); ++position) {
    if (layout.photos[position].is_shown) views_of[layout.photos[position].index].push_back(position);
  }
  std::vector<int> files;
  std::vector<Camera> cameras;
  const std::vector<Camera> all = cameras_of(layout);
  for (const auto& [file, views] : views_of) {
    files.push_back(file);
    cameras.push_back(all[views[0]]);
  }
  std::vector<Vector3> axes;
  for (const Camera& camera : cameras) axes.push_back(camera.ray(camera.centre()));
  const auto may_stack = [&](int a, int b) {
    const std::optional<Point> seen = cameras[b].project(axes[a]);
    return seen && squared_distance(*seen, cameras[b].centre()) < 0.1 * cameras[b].squared_half_diagonal() &&
           views_of.at(files[a]).size() == views_of.at(files[b]).size();
  };
  std::map<int, const Bracket*> bracket_of;
  for (const Bracket& bracket : finder.find(stream, store, files, may_stack)) {
    for (const BracketFrame& frame : bracket.frames) bracket_of[frame.photo] = &bracket;
  }
  std::ranges::stable_sort(files, {}, [&](int file) { return store.info(file).fingerprint; });
  Development development;
  for (const int file : files) {
    const Bracket* bracket = bracket_of[file];
    for (std::size_t i = 0; i < views_of[file].size() && (bracket == nullptr || bracket->reference == file);
         ++i) {
      development.positions.push_back(views_of[file][i]);
      development.originals.push_back(file);
      development.photos.push_back(bracket != nullptr ? bracket->merged : file);
      std::vector<StackedPhoto>& stack = development.stacks.emplace_back();
      if (bracket == nullptr) continue;
      for (const BracketFrame& frame : bracket->frames)
        stack.push_back({views_of[frame.photo].at(i), frame.gain});
    }
  }
  return development;
}

}  // namespace pixmoor
