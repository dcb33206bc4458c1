// DICOM images, which need pixmoor's DICOM module, and NIfTI and NRRD volumes. pixmoor is not a certified
// medical device.
#pragma once

#include <filesystem>
#include <string>

#include "pixmoor/measurements.h"

namespace pixmoor {

struct DicomFrames;

struct Diffusion {
  double b_value = 0;  ///< In s/mm2.
  Vector3 gradient{};  ///< Of length 1 in the patient's axes, or 0 if the volume has no direction.

  bool operator==(const Diffusion&) const = default;
};

struct TimePoint {
  VolumeLayout layout;
  /// The window or VOI LUT, and the polarity, taken from the middle slice.
  DisplayOptions display;
  bool has_window = false;  ///< If false, `display` spans the full range of the stored values.
  std::optional<Diffusion> diffusion{};
};

/// Images that make one volume, or one for each time point. Only their headers have been read.
struct DicomSeries {
  int number = 0;  ///< As the scanner gave it.
  std::string modality;
  std::string description;
  std::string part;     ///< What sets it apart from others of that number, such as "localiser" or "echo 2".
  std::string patient;  ///< Name and ID; empty unless asked for.
  std::string transfer_syntax;
  std::string photometric;
  int channels = 1;
  ElementType type = ElementType::u16;  ///< On the device.
  bool has_position = false;            ///< If false, the patient axes are assumed.
  bool has_spacing = false;             ///< If false, the voxel size is assumed.
  double frame_ms = 0;                  ///< Between time points; 0 if unknown.
  std::vector<TimePoint> time_points;
  std::vector<std::string> warnings;
  /// Names a damaged file of this series and the cause, or says why its order cannot be told. Reading the
  /// pixels then throws InputError.
  std::string problem;
  std::string unit;  ///< Of the values, such as "HU", "Gy" or "Bq/ml"; empty if the files name none.
  Calibration calibration;
  double repetition_ms = 0;  ///< Of MR; 0 if unknown.
  std::string identifier;    ///< The same whenever this series is read. It does not name the patient.

  std::shared_ptr<const DicomFrames> frames;
};

/// The series in a file, a zip archive, or a folder and those below it, whatever the files' names. A DICOMDIR
/// stands for its folder, and a NIfTI or NRRD file is one series. Those with the most slices come first, and
/// localisers last. Throws InputError if there is none.
PIXMOOR_API std::vector<DicomSeries> find_dicom_series(const std::filesystem::path& path,
                                                       bool identify_patient = false);

/// Returns all the DICOM files of the search that found this series, including those of other series.
PIXMOOR_API std::vector<std::filesystem::path> searched_files(const DicomSeries& series);

/// Its Frame of Reference UID. Series that share one have the same patient axes.
PIXMOOR_API std::string frame_of_reference(const DicomSeries& series);

/// True if `later`, from a later scan of a folder, holds the first frame of `earlier`, and so is the same
/// series.
PIXMOOR_API bool continues(const DicomSeries& later, const DicomSeries& earlier);

/// The same PET series with its values as standardised uptake by body weight. Throws InputError, naming what
/// is missing, if its files do not tell how.
PIXMOOR_API DicomSeries in_suv(const DicomSeries& series);

struct DicomTag {
  int depth = 0;       ///< How many sequences it lies in.
  std::string number;  ///< Such as "0028,0030"; empty for the start of an item.
  std::string keyword;
  std::string value;  ///< Several have backslashes between them.

  bool operator==(const DicomTag&) const = default;
};

/// The attributes of the file that holds a slice. Unless `identify_patient` is set, names, dates, free text
/// and private values read "(hidden)". NIfTI and NRRD files have none.
PIXMOOR_API std::vector<DicomTag> read_tags(const DicomSeries& series, int slice = 0, int time_point = 0,
                                            bool identify_patient = false);

/// Decodes on all cores, straight into the memory that is uploaded. A `mapped` volume stays in host memory
/// that the device reads, so the host can edit it in place.
PIXMOOR_API Volume load_volume(Stream& stream, const DicomSeries& series, int time_point = 0,
                               bool mapped = false);

/// Loads every time point. The volumes are views of allocations that group time points up to 1 GiB.
PIXMOOR_API std::vector<Volume> load_time_points(Stream& stream, const DicomSeries& series);

/// The stored values of one slice, as a volume holds them.
PIXMOOR_API Image read_slice(const DicomSeries& series, int slice, int time_point = 0);

/// The values of one time point in the series' unit, as f32, with the slices one below another.
PIXMOOR_API Image read_values(const DicomSeries& series, int time_point = 0);

struct ExportOptions {
  /// Shifts tilted slices within their planes on to an upright grid, which every reader of NIfTI takes.
  bool resample = false;
  /// Where one slope and intercept fit all slices, NIfTI gets the stored values and that scale. The file is
  /// smaller, and exact to a float's precision.
  bool keeps_stored = false;
};

/// Writes the values as .npy, .nii or .nii.gz, of one time point or else of all. Returns warnings.
PIXMOOR_API std::vector<std::string> export_series(const DicomSeries& series,
                                                   const std::filesystem::path& path,
                                                   std::optional<int> time_point = {},
                                                   const ExportOptions& options = {});

/// The texts that go beside a series' NIfTI file. None of them identifies the patient.
struct Sidecars {
  std::string name;  ///< A name for the files, from the series' number and description.
  std::string json;  ///< How it was acquired, under the names that BIDS uses.
  std::string bval;  ///< This and `bvec` are in FSL's form, and empty unless the series is of diffusion.
  std::string bvec;
};
PIXMOOR_API Sidecars sidecars_of(const DicomSeries& series);

}  // namespace pixmoor
