#include "io/image/tiff/tiff_output.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

using tiff::Compression;

// Only LZW is in TIFF 6.0 itself, so validators object to Deflate. But LZW can enlarge deeper samples, and
// the programs that read measurements often lack it.
Compression compression_for(const Shape& shape, const std::string& description) {
  const bool suits_lzw = shape.type == ElementType::u8 && shape.channels > 2 && description.empty();
  return suits_lzw ? Compression::lzw : Compression::deflate;
}

class TiffEncoder final : public StripEncoder {
 public:
  TiffEncoder(OutputFile& output, const Shape& shape, const Metadata& metadata, int pages,
              const std::string& description, std::optional<PagePosition> placement)
      : file_(output, packed_bytes(shape) * pages, shape, metadata, description),
        shape_(shape),
        pixel_size_um_(metadata.pixel_size_um),
        placement_(std::move(placement)),
        pages_left_(pages),
        compression_(compression_for(shape, description)) {
    start_page();
  }

  Strip encode(const Image& rows, int /*index*/) const override {
    return {tiff::compressed(rows, compression_)};
  }

  void append(const Strip& strip, int index) override { file_.write_strip(index, strip.bytes); }

  void finish() override {
    if (--pages_left_ == 0) return file_.close();
    file_.end_page();
    start_page();
  }

 private:
  void start_page() {
    const std::array<double, 2> resolution = file_.start_page(shape_, compression_, pixel_size_um_);
    file_.set(TIFFTAG_ROWSPERSTRIP, strip_rows);
    if (placement_) place(*placement_, resolution);
  }

  // A position is a length, so it needs a resolution. Hugin's nona makes up the same one.
  void place(const PagePosition& placement, std::array<double, 2> resolution) {
    if (resolution[0] == 0) {
      resolution = {150, 150};
      file_.set(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
      file_.set(TIFFTAG_XRESOLUTION, resolution[0]);
      file_.set(TIFFTAG_YRESOLUTION, resolution[1]);
    }
    file_.set(TIFFTAG_XPOSITION, placement.x / resolution[0]);
    file_.set(TIFFTAG_YPOSITION, placement.y / resolution[1]);
    file_.set(TIFFTAG_PIXAR_IMAGEFULLWIDTH, placement.full_width);
    file_.set(TIFFTAG_PIXAR_IMAGEFULLLENGTH, placement.full_height);
    file_.set(TIFFTAG_PAGENAME, placement.name.c_str());
  }

  tiff::Output file_;
  Shape shape_;
  std::array<double, 2> pixel_size_um_;
  std::optional<PagePosition> placement_;
  int pages_left_;
  Compression compression_;
};

}  // namespace

std::unique_ptr<StripEncoder> start_tiff(OutputFile& file, Shape shape, const Metadata& metadata,
                                         const PlaneAxes& axes, bool is_ome,
                                         const std::optional<PagePosition>& placement) {
  if (shape.type == ElementType::f16) shape.type = ElementType::f32;  // few programs read halves
  const std::string description = is_ome             ? ome_description(axes, shape, metadata.pixel_size_um)
                                  : axes.count() > 1 ? imagej_description(axes, shape)
                                                     : "";
  return std::make_unique<TiffEncoder>(file, shape, metadata, axes.count(), description, placement);
}

}  // namespace pixmoor
