// Unpacks mosaics, in which Siemens and UIH store the slices of a volume as the tiles of one image, row by
// row.
#include <mutex>
#include <utility>

#include "io/dicom/dcmtk/private_tags.h"
#include "io/dicom/dcmtk/readers.h"

namespace pixmoor::dicom {
namespace {

int tiles_across(std::size_t count) { return static_cast<int>(std::ceil(std::sqrt(count))); }

void set_tile_size(PixelForm& form, int across, int down) {
  if (form.columns % across != 0 || form.rows % down != 0)
    fail<InputError>("its mosaic of {}x{} pixels is not {}x{} tiles", form.columns, form.rows, across, down);
  form.columns /= across;
  form.rows /= down;
}

/// UIH lists each tile's position, and leaves out the rows that no tile needs.
void unpack_uih(const std::vector<Attributes>& tiles, Header& header) {
  const int across = tiles_across(tiles.size());
  set_tile_size(header.form, across, (static_cast<int>(tiles.size()) + across - 1) / across);
  header.frames.resize(tiles.size(), Frame(header.frames[0]));
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    const std::vector<double> position = tiles[i].exactly(3, DCM_ImagePositionPatient);
    if (position.empty()) fail<InputError>("tile {} of its mosaic has no position", i + 1);
    header.frames[i].slice.origin = vector_at(position);
    header.frames[i].has_position = true;
  }
}

/// The direction in which Siemens counts slices unless told otherwise: to the left, the back or the head.
Vector3 usual_slice_direction(Vector3 normal) {
  const double largest =
      std::ranges::max({normal.x, normal.y, normal.z}, {}, [](double part) { return std::abs(part); });
  return largest < 0 ? normal * -1 : normal;
}

/// Siemens's mosaic is square, and its position is that of an image of its whole size that is centred on the
/// first slice.
void unpack_siemens(Attributes main, Header& header) {
  std::map<std::string, std::vector<double>> csa = read_csa(main);
  const std::vector<double>& stated = csa["NumberOfImagesInMosaic"];
  const double count = stated.empty() ? main.number(main.locate(siemens::mosaic_tiles)) : stated[0];
  const double step = std::abs(main.number(DCM_SpacingBetweenSlices, main.number(DCM_SliceThickness)));
  if (!(count >= 1 && count <= max_frames && step > 1e-6 && step < 1e6)) {
    header.warnings.emplace_back(
        "its mosaics have lost the number or the spacing of their slices, and stay as stored");
    header.frames[0].has_position = false;
    return;
  }
  header.is_mosaic = true;
  const PixelForm whole = header.form;
  const int across = tiles_across(static_cast<std::size_t>(count));
  set_tile_size(header.form, across, across);
  Frame first = header.frames[0];
  first.slice.origin = first.slice.origin +
                       first.along_row * (first.column_spacing * (whole.columns - header.form.columns) / 2) +
                       first.along_column * (first.row_spacing * (whole.rows - header.form.rows) / 2);
  Vector3 normal = usual_slice_direction(normalized(cross(first.along_row, first.along_column)));
  if (const std::vector<double>& own = csa["SliceNormalVector"]; own.size() != 3) {
    header.warnings.emplace_back(
        "its mosaics have lost their CSA header, so the usual order of slices is assumed");
  } else if (dot(vector_at(own), normal) < 0) {
    normal = normal * -1;
  }
  header.frames.assign(static_cast<std::size_t>(count), first);
  const std::vector<double>& times = csa["MosaicRefAcqTimes"];
  for (std::size_t i = 0; i < header.frames.size(); ++i) {
    header.frames[i].slice.origin = first.slice.origin + normal * (step * static_cast<double>(i));
    if (times.size() == header.frames.size()) header.frames[i].slice_ms = times[i];
  }
}

class Tiles final : public Pixels {
 public:
  Tiles(std::unique_ptr<Pixels> mosaic, PixelForm whole, PixelForm tile)
      : mosaic_(std::move(mosaic)), whole_(std::move(whole)), tile_(std::move(tile)) {}

  Samples decode(int frame, std::span<std::uint8_t> samples) override {
    if (const std::scoped_lock lock(mutex_); !form_) {
      decoded_.resize(whole_.sample_count() * whole_.sample_bytes());
      form_ = mosaic_->decode(0, decoded_);
    }
    const int across = whole_.columns / tile_.columns;
    const std::size_t row_bytes = std::size_t{1} * tile_.columns * tile_.sample_bytes();
    for (std::size_t y = 0; std::cmp_less(y, tile_.rows); ++y) {
      const std::size_t row = std::size_t{1} * (frame / across) * tile_.rows + y;
      std::copy_n(&decoded_[(row * across + frame % across) * row_bytes], row_bytes, &samples[y * row_bytes]);
    }
    return *form_;
  }

 private:
  std::unique_ptr<Pixels> mosaic_;
  PixelForm whole_;
  PixelForm tile_;
  std::mutex mutex_;
  std::optional<Samples> form_;  // set once the mosaic has been decoded
  std::vector<std::uint8_t> decoded_;
};

}  // namespace

void unpack_mosaic(Attributes main, Header& header) {
  if (header.modality != "MR" || header.frames.size() != 1 || header.form.samples != 1) return;
  if (main.lists(DCM_ImageType, "MOSAIC")) {
    unpack_siemens(main, header);
  } else if (const auto tiles = main.items(main.locate(uih::mosaic_tiles)); tiles.size() > 1) {
    unpack_uih(tiles, header);
    header.is_mosaic = true;
  }
}

std::unique_ptr<Pixels> tiles_of(std::unique_ptr<Pixels> mosaic, const PixelForm& whole,
                                 const Header& header) {
  const PixelForm& tile = header.form;
  if (whole.columns / tile.columns * (whole.rows / tile.rows) < std::ssize(header.frames) ||
      whole.sample_bytes() != tile.sample_bytes() || whole.samples != 1) {
    fail<InputError>("the file has changed since its header was read");
  }
  return std::make_unique<Tiles>(std::move(mosaic), whole, tile);
}

}  // namespace pixmoor::dicom
