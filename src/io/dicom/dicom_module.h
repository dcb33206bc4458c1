// The interface of the loadable DICOM module. It throws InputErrors that give the cause, and the caller adds
// the path.
#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "pixmoor/dicom.h"

namespace pixmoor::dicom {

inline constexpr int max_frames = 250'000;

/// Where a DICOM file's bytes are: on the disk, or in a zip archive.
struct Source {
  std::filesystem::path path;       ///< For a member, the archive's path and then the member's own.
  std::filesystem::path archive{};  ///< Empty for a file on the disk.
  std::array<std::uint64_t, 2> place_in_archive{};
};

struct Lut {
  /// Values outside the table's range map to its first or last entry.
  std::uint16_t at(std::int64_t value) const {
    return entries[std::clamp<std::int64_t>(value - first, 0, std::ssize(entries) - 1)];
  }

  int first = 0;
  int bits = 16;
  std::vector<std::uint16_t> entries;
};

struct PixelForm {
  int sample_bytes() const { return std::max(1, bits_allocated / 8); }
  std::size_t sample_count() const { return std::size_t{1} * columns * rows * samples; }

  int columns = 0;
  int rows = 0;
  int samples = 1;
  int bits_allocated = 0;
  int bits_stored = 0;
  int high_bit = 0;
  bool is_signed = false;
  bool is_float = false;
  bool is_planar = false;
  bool is_mapped = false;  ///< Some frame has a RealWorldMap.
  std::string photometric;
  std::shared_ptr<const Lut> modality_lut;
  std::shared_ptr<const std::array<Lut, 3>> palette;  ///< Red, green and blue, with 8-bit entries.
};

/// A real-world value mapping that is no single line (PS3.3 C.7.6.16.2.11).
struct RealWorldMap {
  struct Piece {
    ValueRange stored;
    double slope = 1;
    double intercept = 0;
    std::vector<double> table;  ///< In place of the line, if it is not empty.
  };

  /// NaN for a stored value that no piece maps.
  double at(double stored) const {
    for (const Piece& piece : pieces) {
      if (!(stored >= piece.stored.low && stored <= piece.stored.high)) continue;
      return piece.table.empty() ? stored * piece.slope + piece.intercept
                                 : piece.table[static_cast<std::size_t>(stored - piece.stored.low)];
    }
    return NAN;
  }

  std::vector<Piece> pieces;
};

/// The window that shows `value * factor + shift` as this one shows the value.
inline ValueWindow scaled_window(ValueWindow window, double factor, double shift) {
  // DICOM's linear function has offsets of its own, which suit only whole numbers.
  if (window.function == WindowFunction::linear) {
    window = window.width > 1 ? ValueWindow{window.centre - 0.5, window.width - 1}
                              : ValueWindow{window.centre, window.width};
  }
  return {window.centre * factor + shift, window.width * std::abs(factor), window.function};
}

struct Frame {
  /// Indices of `variants`.
  enum Variant : std::uint8_t { series, echo, image_type, component, coil, stack, segment, variant_count };

  /// Stands for an empty slice that a segmentation omits. Blank frames follow the stored ones.
  bool is_blank = false;
  bool is_sampled = false;  ///< It holds samples of a field, such as a dose, with nothing unscanned between.
  bool has_position = false;
  Scale scale = Scale::pixels;
  Slice slice;
  Vector3 along_row{1, 0, 0};
  Vector3 along_column{0, 1, 0};
  double column_spacing = 1;
  double row_spacing = 1;
  double thickness = 0;
  std::string unit;
  std::shared_ptr<const RealWorldMap> real_world_map;
  std::optional<ValueWindow> window;
  std::shared_ptr<const Lut> voi_lut;
  int segment_number = 0;  ///< 0 unless the frame is the mask of one segment.
  double echo_ms = 0;
  double inversion_ms = 0;
  std::optional<double> slice_ms;  ///< When it was measured, from the start of its volume.
  std::optional<Diffusion> diffusion;
  /// Labels that make frames at the same position separate series. Each is readable text.
  std::array<std::string, variant_count> variants;
  /// What the scanner counted while it repeated the volume, the slowest first: the temporal position, its
  /// vendor's counters, and the dimension indices of an enhanced image.
  std::vector<double> counters;
  /// Keys that order the frames of one variant in time, the most reliable first: the temporal index, the
  /// acquisition number, the trigger time and the time of day.
  std::array<double, 4> times{};
};

struct SegmentStyle {
  std::string name;
  std::optional<std::array<std::uint8_t, 3>> colour;
};

struct Header {
  std::string problem;  ///< What is wrong with a damaged file, whose other fields may be unset.
  std::string series_uid;
  std::string instance_uid;
  std::string reference_uid;  ///< The frame of reference that its positions are in.
  int series_number = 0;
  int instance_number = 0;
  std::string modality;
  std::string description;
  std::string patient;
  std::string transfer_syntax;
  bool is_localiser = false;
  bool is_inverted = false;
  bool is_mosaic = false;                       ///< Its frames are the tiles of one stored image.
  bool is_structure_set = false;                ///< It has contours, and no frames.
  bool has_graphics = false;                    ///< It has overlay planes or a shutter.
  bool has_arbitrary_instance_numbers = false;  ///< Its vendor's instance numbers say nothing of time.
  double frame_ms = 0;
  double repetition_ms = 0;
  std::optional<ValueRange> padding;
  PixelForm form;
  std::vector<Frame> frames;
  std::vector<UltrasoundRegion> regions;
  /// By the time point that holds the segment, and its number.
  std::map<std::pair<int, int>, SegmentStyle> segment_styles;
  double least_in_segment = 1;  ///< The smallest value of a mask that counts as inside.
  std::vector<std::string> warnings;
};

/// Closed outlines in the patient's axes. One that lies inside another is a hole.
struct Structure {
  SegmentStyle style;
  std::vector<std::vector<Vector3>> contours;
  std::string image_uid;  ///< Of one of the images that it was drawn on; empty if none is named.
};

/// Masks of one frame, with a byte for each pixel. Each is empty if the frame has none.
struct Graphics {
  std::vector<std::uint8_t> shutter;
  std::vector<std::uint8_t> overlay;
};

/// How an image was acquired, under the names and in the units that BIDS uses.
using Parameters = std::map<std::string, std::variant<double, std::string, std::vector<std::string>>>;

enum class Colours : std::uint8_t { plain, ybr_full, ybr_partial };

/// How decoded samples are to be read.
struct Samples {
  int bits = 0;
  int lowest_bit = 0;
  Colours colours = Colours::plain;
  bool is_planar = false;
  bool shares_chroma = false;  ///< 4:2:2, in which each pair of pixels is Y, Y, Cb and Cr.
};

class Pixels {
 public:
  virtual ~Pixels() = default;
  /// Writes `sample_count` samples of `sample_bytes`, in the host's byte order. Threads may call it together.
  virtual Samples decode(int frame, std::span<std::uint8_t> samples) = 0;
};

struct Module {
  /// The members of a zip archive that are files.
  std::vector<Source> (*list_archive)(const std::filesystem::path& archive);
  std::vector<std::uint8_t> (*read_member)(const Source& member, std::size_t limit);
  /// Returns nothing for a DICOM file that is neither an image nor a structure set.
  std::optional<Header> (*read_header)(const Source& source, bool identify_patient);
  std::unique_ptr<Pixels> (*open_pixels)(const Source& source, const Header& header);
  /// For each frame, what multiplies its values to give SUV by body weight.
  std::vector<double> (*read_suv_factors)(const Source& source, const Header& header);
  std::vector<Graphics> (*read_graphics)(const Source& source, const Header& header,
                                         std::span<const int> frames);
  std::vector<Structure> (*read_structures)(const Source& source);
  std::vector<DicomTag> (*read_tags)(const Source& source, bool identify_patient);
  Parameters (*read_parameters)(const Source& source);
};

}  // namespace pixmoor::dicom
