// Reads what an image draws over its pixels: overlay planes (PS3.3 C.9.2) and display shutters (C.7.6.11 and
// C.7.6.15). Both count rows and columns from 1.
#include "base/polygon.h"
#include "io/dicom/dcmtk/readers.h"

namespace pixmoor::dicom {
namespace {

using Mask = std::vector<std::uint8_t>;

constexpr int first_group = 0x6000;
constexpr int last_group = 0x601E;

DcmTagKey in_group(int group, const DcmTagKey& tag) { return {static_cast<Uint16>(group), tag.getElement()}; }

class OverlayPlane {
 public:
  OverlayPlane(Attributes main, int number)
      : group(number),
        bits_(main.words(in_group(group, DCM_OverlayData))),
        rows_(main.whole(in_group(group, DCM_OverlayRows))),
        columns_(main.whole(in_group(group, DCM_OverlayColumns))),
        frames_(main.whole(in_group(group, DCM_NumberOfFramesInOverlay))),
        first_frame_(main.whole(in_group(group, DCM_ImageFrameOrigin), 1) - 1) {
    const std::vector<std::uint16_t> origin = main.words(in_group(group, DCM_OverlayOrigin));
    if (origin.size() != 2) return;
    top_ = static_cast<std::int16_t>(origin[0]) - 1;
    left_ = static_cast<std::int16_t>(origin[1]) - 1;
  }

  /// A plane that does not count its frames lies over every frame of the image.
  void draw(const PixelForm& form, int frame, Mask& mask) const {
    const std::int64_t own = frames_ > 0 ? std::int64_t{frame} - first_frame_ : 0;
    if (own < 0 || own >= std::max(frames_, 1) || rows_ > 65535 || columns_ > 65535) return;
    mask.resize(form.sample_count() / form.samples);
    for (int y = std::max(top_, 0); y < std::min(top_ + rows_, form.rows); ++y) {
      for (int x = std::max(left_, 0); x < std::min(left_ + columns_, form.columns); ++x) {
        const std::size_t bit = (own * rows_ + y - top_) * columns_ + x - left_;
        if (bit / 16 < bits_.size())
          mask[std::size_t{1} * y * form.columns + x] |= bits_[bit / 16] >> bit % 16 & 1;
      }
    }
  }

  int group;

 private:
  std::vector<std::uint16_t> bits_;
  int rows_;
  int columns_;
  int frames_;
  int first_frame_;
  int top_ = 0;
  int left_ = 0;
};

/// What lies outside any of the shutter's shapes. Empty if there are none.
Mask shuttered(Attributes shutter, const PixelForm& form, double aspect) {
  const bool is_rectangle = shutter.lists(DCM_ShutterShape, "RECTANGULAR");
  const std::vector<double> centre = shutter.numbers(DCM_CenterOfCircularShutter);
  const double radius = shutter.number(DCM_RadiusOfCircularShutter);
  const bool is_circle = shutter.lists(DCM_ShutterShape, "CIRCULAR") && centre.size() == 2 && radius > 0;
  const std::vector<double> vertices = shutter.numbers(DCM_VerticesOfThePolygonalShutter);
  Polygon polygon;
  for (std::size_t i = 0; i + 1 < vertices.size(); i += 2) polygon.push_back({vertices[i + 1], vertices[i]});
  const bool is_polygon = shutter.lists(DCM_ShutterShape, "POLYGONAL") && polygon.size() > 2;
  if (!is_rectangle && !is_circle && !is_polygon) return {};
  const ValueRange across{shutter.number(DCM_ShutterLeftVerticalEdge),
                          shutter.number(DCM_ShutterRightVerticalEdge, form.columns)};
  const ValueRange down{shutter.number(DCM_ShutterUpperHorizontalEdge),
                        shutter.number(DCM_ShutterLowerHorizontalEdge, form.rows)};
  Mask mask;
  for (int y = 1; y <= form.rows; ++y) {
    const ScanLine line({&polygon, 1}, y);
    for (int x = 1; x <= form.columns; ++x) {
      mask.push_back((is_rectangle && (x < across.low || x > across.high || y < down.low || y > down.high)) ||
                     (is_circle && std::hypot(x - centre[1], (y - centre[0]) * aspect) > radius) ||
                     (is_polygon && !line.is_inside(x)));
    }
  }
  return mask;
}

}  // namespace

bool has_graphics(Attributes main) {
  for (int group = first_group; group <= last_group; group += 2) {
    if (main.element(in_group(group, DCM_OverlayData)) != nullptr) return true;
  }
  return !functional_groups(main)[0][DCM_FrameDisplayShutterSequence].text(DCM_ShutterShape).empty();
}

std::vector<Graphics> read_graphics(const Source& source, const Header& header, std::span<const int> frames) {
  Dataset dataset(source);
  const Attributes main(dataset.whole());
  const std::vector<FunctionalGroups> groups = functional_groups(main);
  std::vector<OverlayPlane> planes;
  for (int group = first_group; group <= last_group; group += 2) {
    if (main.element(in_group(group, DCM_OverlayData)) != nullptr) planes.emplace_back(main, group);
  }
  const int shutter_group = main.lists(DCM_ShutterShape, "BITMAP") ? main.whole(DCM_ShutterOverlayGroup) : 0;
  std::vector<Graphics> all;
  for (const int index : frames) {
    const Frame& frame = header.frames[index];
    const FunctionalGroups& own = groups[std::min<std::size_t>(index, groups.size() - 1)];
    Graphics& graphics = all.emplace_back();
    graphics.shutter = shuttered(own[DCM_FrameDisplayShutterSequence], header.form,
                                 frame.row_spacing / frame.column_spacing);
    for (const OverlayPlane& plane : planes)
      plane.draw(header.form, index, plane.group == shutter_group ? graphics.shutter : graphics.overlay);
  }
  return all;
}

}  // namespace pixmoor::dicom
