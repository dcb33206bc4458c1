/* The stages of a stitch: match, optimise, photometry, seams and render. Their results can be read, changed
 * and saved. A project has a layout for each panorama; the one of most photos is layout 0. */
#ifndef PIXMOOR_C_STAGES_H
#define PIXMOOR_C_STAGES_H

#include "pixmoor/c/stitch.h"

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(performance-enum-size) */

typedef struct pixmoor_stitcher_handle* pixmoor_stitcher;
typedef struct pixmoor_match_graph_handle* pixmoor_match_graph;
typedef struct pixmoor_project_handle* pixmoor_project;

/* A stitcher works on that stream, and keeps a copy of the options, including `progress` and `user`. */
PIXMOOR_API pixmoor_status pixmoor_stitcher_from_files(pixmoor_stream stream,
                                                       const char* const files_or_folders[], int32_t count,
                                                       const pixmoor_stitch_options* options,
                                                       pixmoor_stitcher* stitcher);
/* The photos must not change while it is used. */
PIXMOOR_API pixmoor_status pixmoor_stitcher_from_arrays(pixmoor_stream stream, const pixmoor_array photos[],
                                                        int32_t count, const pixmoor_stitch_options* options,
                                                        pixmoor_stitcher* stitcher);
/* For the files that a project names. */
PIXMOOR_API pixmoor_status pixmoor_stitcher_from_project(pixmoor_stream stream, pixmoor_project project,
                                                         const pixmoor_stitch_options* options,
                                                         pixmoor_stitcher* stitcher);

/* Matching and optimising */

/* Placed by a person, a match that was verified, or any other match. */
typedef int32_t pixmoor_point_kind;
enum { PIXMOOR_POINT_MANUAL, PIXMOOR_POINT_INLIER, PIXMOOR_POINT_CANDIDATE };

/* One point of the scene in two photos. */
typedef struct pixmoor_control_point {
  int32_t photo_a;
  int32_t photo_b;
  double ax;
  double ay;
  double bx;
  double by;
  double sigma_px;  /* The standard deviation of its positions; 0 means 1. */
  double ambiguity; /* Lowe's distance ratio, for a match of features. */
  pixmoor_point_kind kind;
} pixmoor_control_point;

PIXMOOR_API pixmoor_status pixmoor_stitcher_match(pixmoor_stitcher stitcher, pixmoor_match_graph* graph);
/* The name of one of the photos that the points refer to. It is NULL if `photo` is past the last. */
PIXMOOR_API pixmoor_status pixmoor_match_graph_photo(pixmoor_match_graph graph, int32_t photo,
                                                     const char** name);
PIXMOOR_API pixmoor_status pixmoor_match_graph_read(pixmoor_match_graph graph, pixmoor_control_point points[],
                                                    int32_t capacity, int32_t* count);
/* Gives a graph of the same photos with these points in the place of all its own. */
PIXMOOR_API pixmoor_status pixmoor_match_graph_with_points(pixmoor_match_graph graph,
                                                           const pixmoor_control_point points[],
                                                           int32_t count, pixmoor_match_graph* changed);
/* Finds the panoramas and their cameras, on the host. */
PIXMOOR_API pixmoor_status pixmoor_optimise(pixmoor_match_graph graph, const pixmoor_stitch_options* options,
                                            pixmoor_project* project);
/* Matches and optimises. */
PIXMOOR_API pixmoor_status pixmoor_stitcher_align(pixmoor_stitcher stitcher, pixmoor_project* project);

/* Photometry, seams and rendering */

/* These two store their result in the project. A render estimates whichever it lacks. */
PIXMOOR_API pixmoor_status pixmoor_stitcher_estimate_photometry(pixmoor_stitcher stitcher,
                                                                pixmoor_project project, int32_t layout);
PIXMOOR_API pixmoor_status pixmoor_stitcher_find_seams(pixmoor_stitcher stitcher, pixmoor_project project,
                                                       int32_t layout);
/* Gives a list of one panorama. */
PIXMOOR_API pixmoor_status pixmoor_stitcher_render(pixmoor_stitcher stitcher, pixmoor_project project,
                                                   int32_t layout, pixmoor_panoramas* panoramas);
/* Renders to a file a band at a time, so the panorama may be larger than memory. */
PIXMOOR_API pixmoor_status pixmoor_stitcher_write(pixmoor_stitcher stitcher, pixmoor_project project,
                                                  int32_t layout, const char* path, int32_t jpeg_quality);

/* Projects */

typedef struct pixmoor_layout_info {
  uint32_t size;
  pixmoor_model model;
  int32_t cameras;
  pixmoor_bool has_photometry;
  int32_t seam_columns; /* Of the label map; 0 without seams. */
  int32_t seam_rows;
  double rms_px;
} pixmoor_layout_info;

/* The correction of one photo, in linear light. */
typedef struct pixmoor_exposure {
  uint32_t size;
  double gain[3];       /* For red, green and blue. */
  double vignetting[2]; /* The lens passes exp(v[0] r^2 + v[1] r^4), at r half diagonals from the centre. */
  double local_gain[3]; /* Further factors for the part of the panorama that this photo shows. */
} pixmoor_exposure;
#define PIXMOOR_EXPOSURE_DEFAULTS {sizeof(pixmoor_exposure), {1, 1, 1}, {0, 0}, {1, 1, 1}}

/* Reads pixmoor's JSON, or a Hugin .pto. */
PIXMOOR_API pixmoor_status pixmoor_project_load(const char* path, pixmoor_project* project);
/* Writes JSON, with the photos' paths relative to the file. */
PIXMOOR_API pixmoor_status pixmoor_project_save(pixmoor_project project, const char* path);
/* Gives a project for other photos from the same positions. They are paired by name, else in order. */
PIXMOOR_API pixmoor_status pixmoor_project_with_photos(pixmoor_project project, const char* const files[],
                                                       int32_t count, pixmoor_project* changed);
PIXMOOR_API pixmoor_status pixmoor_project_count(pixmoor_project project, int32_t* layouts,
                                                 int32_t* left_out);
PIXMOOR_API pixmoor_status pixmoor_project_left_out(pixmoor_project project, int32_t index, const char** name,
                                                    const char** reason);
PIXMOOR_API pixmoor_status pixmoor_project_describe(pixmoor_project project, int32_t layout,
                                                    pixmoor_layout_info* info);
PIXMOOR_API pixmoor_status pixmoor_project_camera(pixmoor_project project, int32_t layout, int32_t camera,
                                                  pixmoor_camera_info* info);
/* The values are as in pixmoor_camera_info. */
PIXMOOR_API pixmoor_status pixmoor_project_set_camera(pixmoor_project project, int32_t layout, int32_t camera,
                                                      double focal_px, double distortion,
                                                      const double matrix[9]);
/* These two need the layout's photometry. */
PIXMOOR_API pixmoor_status pixmoor_project_exposure(pixmoor_project project, int32_t layout, int32_t camera,
                                                    pixmoor_exposure* exposure);
PIXMOOR_API pixmoor_status pixmoor_project_set_exposure(pixmoor_project project, int32_t layout,
                                                        int32_t camera, const pixmoor_exposure* exposure);
/* These two need the layout's seams. A label is the camera shown in a cell of a coarse grid over the
 * uncropped panorama, row by row, or -1 for the most central one. */
PIXMOOR_API pixmoor_status pixmoor_project_labels(pixmoor_project project, int32_t layout, int32_t labels[],
                                                  int32_t capacity, int32_t* count);
PIXMOOR_API pixmoor_status pixmoor_project_set_labels(pixmoor_project project, int32_t layout,
                                                      const int32_t labels[], int32_t count);

/* NOLINTEND(performance-enum-size) */
#ifdef __cplusplus
}
#endif
#endif
