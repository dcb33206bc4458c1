// The C API's stitcher and match graphs.
#include <functional>
#include <map>

#include "project.h"

using namespace pixmoor;
using namespace pixmoor::c;

namespace {

struct StitcherOnStream {
  std::shared_ptr<Shared<Stream>> stream;  // Its lock guards the stitcher too.
  Stitcher stitcher;
};

}  // namespace

template <>
struct c::Kind<pixmoor_stitcher> {
  using Object = StitcherOnStream;
};
template <>
struct c::Kind<pixmoor_match_graph> {
  using Object = MatchGraph;
};

namespace {

template <class Make>
pixmoor_status make_stitcher(pixmoor_stream stream, pixmoor_stitcher* stitcher, const Make& make) {
  return make_handle(stream, stitcher,
                     [&](Stream& on) { return StitcherOnStream{find(stream, "stream"), make(on)}; });
}

template <class Body>
auto with_stitcher(pixmoor_stitcher handle, const Body& body) {
  const auto found = find(handle, "stitcher");
  const std::scoped_lock lock(found->stream->mutex);
  return body(found->stitcher);
}

/// The stage gets a copy of the layout, so that its progress callback may read the project.
template <class Stage>
auto run_stage(pixmoor_stitcher stitcher, pixmoor_project project, int layout, const Stage& stage) {
  const Layout copy = with_layout(project, layout, [](const Layout& found) { return found; });
  return with_stitcher(stitcher, [&](Stitcher& found) { return std::invoke(stage, found, copy); });
}

/// A pair that the graph has already keeps its place and its photometric score.
MatchGraph with_points(MatchGraph graph, std::span<const pixmoor_control_point> points) {
  std::map<std::pair<int, int>, std::size_t> places;
  for (std::size_t i = 0; i < graph.pairs.size(); ++i) {
    graph.pairs[i].points.clear();
    places.try_emplace({graph.pairs[i].a, graph.pairs[i].b}, i);
  }
  for (const pixmoor_control_point& point : points) {
    for (const int photo : {point.photo_a, point.photo_b}) element(graph.photos, photo, "photo");
    const auto [place, is_new] = places.try_emplace({point.photo_a, point.photo_b}, graph.pairs.size());
    if (is_new) graph.pairs.push_back({point.photo_a, point.photo_b});
    graph.pairs[place->second].points.push_back({{point.ax, point.ay},
                                                 {point.bx, point.by},
                                                 choice(point.kind, PointKind::candidate, "a point's kind"),
                                                 point.sigma_px != 0 ? point.sigma_px : 1,
                                                 point.ambiguity});
  }
  std::erase_if(graph.pairs, [](const PhotoPair& pair) { return pair.points.empty(); });
  return graph;
}

}  // namespace

pixmoor_status pixmoor_stitcher_from_files(pixmoor_stream stream, const char* const files_or_folders[],
                                           int32_t count, const pixmoor_stitch_options* options,
                                           pixmoor_stitcher* stitcher) {
  return make_stitcher(stream, stitcher, [&](Stream& on) {
    return Stitcher::from_files(on, paths_of(files_or_folders, count), stitch_options(options));
  });
}

pixmoor_status pixmoor_stitcher_from_arrays(pixmoor_stream stream, const pixmoor_array photos[],
                                            int32_t count, const pixmoor_stitch_options* options,
                                            pixmoor_stitcher* stitcher) {
  return make_stitcher(stream, stitcher, [&](Stream& on) {
    return Stitcher::from_arrays(on, objects_of(photos, count, "photos"), stitch_options(options));
  });
}

pixmoor_status pixmoor_stitcher_from_project(pixmoor_stream stream, pixmoor_project project,
                                             const pixmoor_stitch_options* options,
                                             pixmoor_stitcher* stitcher) {
  return make_stitcher(stream, stitcher, [&](Stream& on) {
    Project copy = copy_of(project);
    StitchOptions ours = stitch_options(options);
    if (ours.projection == Projection::automatic && !ours.full_sphere) ours.projection = copy.projection;
    return Stitcher::from_files(on, copy.use_photos({}), ours);
  });
}

pixmoor_status pixmoor_stitcher_match(pixmoor_stitcher stitcher, pixmoor_match_graph* graph) {
  return make_handle(graph, [&] { return with_stitcher(stitcher, std::mem_fn(&Stitcher::match)); });
}

pixmoor_status pixmoor_match_graph_photo(pixmoor_match_graph graph, int32_t photo, const char** name) {
  return guarded([&] {
    const auto found = find(graph, "graph");
    required(name, "name") =
        photo >= std::ssize(found->photos) ? nullptr : element(found->photos, photo, "photo").name.c_str();
  });
}

pixmoor_status pixmoor_match_graph_read(pixmoor_match_graph graph, pixmoor_control_point points[],
                                        int32_t capacity, int32_t* count) {
  return guarded([&] {
    const auto found = find(graph, "graph");
    std::vector<pixmoor_control_point> all;
    for (const PhotoPair& pair : found->pairs) {
      for (const ControlPoint& point : pair.points)
        all.push_back({pair.a, pair.b, point.a.x, point.a.y, point.b.x, point.b.y, point.sigma_px,
                       point.ambiguity, static_cast<int32_t>(point.kind)});
    }
    copy_out(all, list_of(points, capacity, "points"), count);
  });
}

pixmoor_status pixmoor_match_graph_with_points(pixmoor_match_graph graph,
                                               const pixmoor_control_point points[], int32_t count,
                                               pixmoor_match_graph* changed) {
  return make_handle(changed,
                     [&] { return with_points(*find(graph, "graph"), list_of(points, count, "points")); });
}

pixmoor_status pixmoor_optimise(pixmoor_match_graph graph, const pixmoor_stitch_options* options,
                                pixmoor_project* project) {
  return make_handle(project, [&] { return optimise(*find(graph, "graph"), stitch_options(options)); });
}

pixmoor_status pixmoor_stitcher_align(pixmoor_stitcher stitcher, pixmoor_project* project) {
  return make_handle(project, [&] { return with_stitcher(stitcher, std::mem_fn(&Stitcher::align)); });
}

pixmoor_status pixmoor_stitcher_estimate_photometry(pixmoor_stitcher stitcher, pixmoor_project project,
                                                    int32_t layout) {
  return guarded([&] {
    Photometry photometry = run_stage(stitcher, project, layout, &Stitcher::estimate_photometry);
    with_layout(project, layout, [&](Layout& found) { found.photometry = std::move(photometry); });
  });
}

pixmoor_status pixmoor_stitcher_find_seams(pixmoor_stitcher stitcher, pixmoor_project project,
                                           int32_t layout) {
  return guarded([&] {
    Seams seams = run_stage(stitcher, project, layout, &Stitcher::find_seams);
    with_layout(project, layout, [&](Layout& found) { found.seams = std::move(seams); });
  });
}

pixmoor_status pixmoor_stitcher_render(pixmoor_stitcher stitcher, pixmoor_project project, int32_t layout,
                                       pixmoor_panoramas* panoramas) {
  return make_handle(panoramas, [&] {
    return StitchResult{{run_stage(stitcher, project, layout, &Stitcher::render)}, {}, {}};
  });
}

pixmoor_status pixmoor_stitcher_write(pixmoor_stitcher stitcher, pixmoor_project project, int32_t layout,
                                      const char* path, int32_t jpeg_quality) {
  return guarded([&] {
    run_stage(stitcher, project, layout, [&](Stitcher& found, const Layout& copy) {
      found.write(copy, text(path, "path"), jpeg_quality);
    });
  });
}
