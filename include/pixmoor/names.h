// The name of each enumerator, as the command, Python and the JSON files spell it.
#pragma once

#include <array>
#include <string_view>
#include <type_traits>

#include "pixmoor/geometry.h"
#include "pixmoor/imgproc.h"
#include "pixmoor/measurements.h"
#include "pixmoor/network.h"
#include "pixmoor/stitch.h"
#include "pixmoor/video.h"
#include "pixmoor/volume_views.h"

namespace pixmoor {

/// An array of `std::string_view`, in the order of the enumeration.
template <class Enum>
inline constexpr auto names_of = nullptr;

template <class Enum>
concept NamedEnum = std::is_enum_v<Enum> && !std::is_null_pointer_v<decltype(names_of<Enum>)>;

template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of<Enum>.at(static_cast<std::size_t>(value));
}

#define PIXMOOR_NAMES(Enum, ...) \
  template <>                    \
  inline constexpr auto names_of<Enum> = std::to_array<std::string_view>({__VA_ARGS__})
#define PIXMOOR_LENS_NAME(number, name, ...) #name,

PIXMOOR_NAMES(Activation, "none", "relu", "relu6", "leaky_relu");
PIXMOOR_NAMES(Api, "cuda", "vulkan", "opencl", "cpu");
PIXMOOR_NAMES(Border, "constant", "replicate", "reflect", "reflect_101", "wrap");
PIXMOOR_NAMES(CameraState, "running", "stalled", "ended");
PIXMOOR_NAMES(ChromaSiting, "left", "centre", "top_left");
PIXMOOR_NAMES(ColourMap, "grey", "hot", "rainbow", "bone", "red");
PIXMOOR_NAMES(ColourMatrix, "auto", "bt601", "bt709", "bt2020");
PIXMOOR_NAMES(ColourPrimaries, "unspecified", "bt709", "bt601_625", "bt601_525", "bt2020", "display_p3",
              "adobe_rgb", "prophoto");
PIXMOOR_NAMES(ColourRange, "limited", "full");
PIXMOOR_NAMES(Colours, "grey", "rgb", "bgr", "rgba", "bgra", "ycrcb", "hsv");
PIXMOOR_NAMES(ElementType, "u8", "u16", "i32", "f32", "i16", "f16");
PIXMOOR_NAMES(ExposureMode, "auto", "global", "off");
PIXMOOR_NAMES(FeatureKind, "sift", "orb");
PIXMOOR_NAMES(Footprint, "rectangle", "ellipse", "cross");
PIXMOOR_NAMES(GeometryModel, "homography", "affine", "similarity", "fundamental", "essential");
PIXMOOR_NAMES(Interpolation, "nearest", "linear", "cubic", "area");
PIXMOOR_NAMES(Lens, PIXMOOR_LENS_MODELS(PIXMOOR_LENS_NAME) "auto", "dual-fisheye");
PIXMOOR_NAMES(Mark::Kind, "ruler", "angle", "area");
PIXMOOR_NAMES(MaskKind, "remove", "keep");
PIXMOOR_NAMES(Model, "auto", "rotation", "flat");
PIXMOOR_NAMES(Morphology, "erode", "dilate", "open", "close");
PIXMOOR_NAMES(Operation, "add", "subtract", "multiply", "divide", "distance", "minimum", "maximum");
PIXMOOR_NAMES(Parallax, "auto", "off");
PIXMOOR_NAMES(PixelFormat, "rgb", "grey", "nv12", "p010", "i420", "i420_10", "i422", "i422_10", "i444",
              "i444_10", "yuyv", "bgr", "uyvy");
PIXMOOR_NAMES(PointKind, "manual", "inlier", "candidate");
PIXMOOR_NAMES(Projection, "auto", "planar", "cylindrical", "spherical", "mercator", "stereographic", "panini",
              "transverse-mercator");
PIXMOOR_NAMES(Roi::Form, "box", "ellipsoid", "cylinder");
PIXMOOR_NAMES(Scale, "pixels", "detector", "patient");
PIXMOOR_NAMES(SeamMode, "moving", "fixed");
PIXMOOR_NAMES(Slab, "mip", "minip", "mean");
PIXMOOR_NAMES(Threshold, "binary", "binary_inverse", "truncate", "to_zero", "to_zero_inverse");
PIXMOOR_NAMES(TransferCurve, "unspecified", "srgb", "linear", "gamma22", "bt709", "pq", "hlg");
PIXMOOR_NAMES(WindowFunction, "linear", "linear-exact", "sigmoid");

#undef PIXMOOR_LENS_NAME

}  // namespace pixmoor
