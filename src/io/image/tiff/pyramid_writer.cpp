// libtiff writes one page at a time, while all the levels grow together. So the full level goes straight to
// the file, and the compressed tiles of the others wait in a temporary file beside it.
#include "io/image/tiff/pyramid_writer.h"

#include <cerrno>
#include <cmath>

#include "base/parallel.h"
#include "io/image/image_writer.h"
#include "io/image/metadata/colour_tags.h"
#include "io/image/tiff/tiff_output.h"
#include "io/image/tile_pyramid.h"
#include "platform/files.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

constexpr int tile_side = 256;
constexpr auto compression = tiff::Compression::deflate;

std::uint64_t bytes_in(std::span<const Shape> levels) {
  std::uint64_t bytes = 0;
  for (const Shape& level : levels) bytes += packed_bytes(level);
  return bytes;
}

}  // namespace

class PyramidWriter::State {
 public:
  State(const std::filesystem::path& path, const Shape& shape, const Metadata& metadata,
        const PlaneAxes& axes)
      : levels_(pyramid_levels(shape, tile_side)),
        pixel_size_um_(metadata.pixel_size_um),
        planes_left_(axes.count()),
        is_ome_(axes.count() > 1 || is_ome_tiff(path, axes)),
        output_(path),
        spool_(path),
        file_(output_, bytes_in(levels_) * axes.count(), shape, with_profile_for(shape, metadata),
              is_ome_ ? ome_description(axes, shape, pixel_size_um_) : "") {
    start_plane();
  }

  void write(const Image& rows) {
    pyramid_->write(rows);
    if (!pyramid_->is_complete()) return;
    file_.end_page();
    for (int level = 1; level < std::ssize(levels_); ++level) write_reduced(level);
    if (--planes_left_ > 0) return start_plane();
    file_.close();
    output_.commit();
  }

 private:
  struct SpooledTile {
    std::int64_t offset;
    std::size_t size;
  };

  void start_page(int level) {
    file_.start_page(levels_[level], compression,
                     {std::ldexp(pixel_size_um_[0], level), std::ldexp(pixel_size_um_[1], level)});
    file_.set(TIFFTAG_TILEWIDTH, tile_side);
    file_.set(TIFFTAG_TILELENGTH, tile_side);
    if (level > 0) file_.set(TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE);
  }

  void start_plane() {
    start_page(0);
    // libtiff fills in the offsets as the next pages are written.
    if (const std::vector<std::uint64_t> offsets(levels_.size() - 1); is_ome_ && !offsets.empty())
      file_.set(TIFFTAG_SUBIFD, static_cast<int>(offsets.size()), offsets.data());
    spooled_.assign(levels_.size(), {});
    seek_spool(spool_end_ = 0);
    pyramid_.emplace(levels_[0], tile_side, 0, [this](const TileRow& row) { take(row); });
  }

  void take(const TileRow& row) {
    std::vector<Bytes> tiles(row.columns);
    parallel_for(row.columns, [&](int column) {
      tiles[column] =
          tiff::compressed(row.cut(column * tile_side, row.top, tile_side, tile_side), compression);
    });
    for (int column = 0; column < row.columns; ++column) {
      const Bytes& tile = tiles[column];
      if (row.level == 0) {
        file_.write_tile(row.index * row.columns + column, tile);
        continue;
      }
      spool_.write(tile);
      spooled_[row.level].push_back({spool_end_, tile.size()});
      spool_end_ += std::ssize(tile);
    }
  }

  void write_reduced(int level) {
    start_page(level);
    for (int index = 0; const auto& [offset, size] : spooled_[level]) {
      Bytes tile(size);
      seek_spool(offset);
      if (std::fread(tile.data(), 1, size, spool_.handle()) != size) spool_.fail(EIO);
      file_.write_tile(index++, tile);
    }
    file_.end_page();
  }

  void seek_spool(std::int64_t offset) {
    if (platform::seek(spool_.handle(), offset, SEEK_SET) < 0) spool_.fail(errno);
  }

  std::vector<Shape> levels_;
  std::array<double, 2> pixel_size_um_;
  int planes_left_;
  bool is_ome_;
  OutputFile output_;
  OutputFile spool_;  // it is never committed, and so vanishes
  tiff::Output file_;
  std::optional<TilePyramid> pyramid_;
  std::vector<std::vector<SpooledTile>> spooled_;
  std::int64_t spool_end_ = 0;
};

PyramidWriter::PyramidWriter(const std::filesystem::path& path, const Shape& shape, const Metadata& metadata,
                             const PlaneAxes& axes)
    : state_(std::make_shared<State>(path, shape, metadata, axes)) {}

void PyramidWriter::write(const Image& rows) { state_->write(rows); }

}  // namespace pixmoor
