// The parts of the DICOM module, by the file that defines them. Module describes those that it exports.
#pragma once

#include "io/dicom/dcmtk/dataset.h"

namespace pixmoor::dicom {

// archive.cpp
std::vector<Source> list_archive(const std::filesystem::path& archive);
std::vector<std::uint8_t> read_member(const Source& member, std::size_t limit);

// header.cpp and frames.cpp
std::optional<Header> read_header(const Source& source, bool identify_patient);
std::vector<Frame> read_frames(Attributes main, const Header& header, int count);

// pixel_form.cpp
PixelForm read_pixel_form(Dataset& dataset);
/// Reads an item of a modality or VOI LUT sequence. Returns null if the item is absent or empty.
std::shared_ptr<const Lut> read_lut(Attributes item, bool starts_signed);

// pixels.cpp
/// Throws InputError unless the pixel data can be decoded, and is of about the right size.
void require_pixel_data(Dataset& dataset, const PixelForm& form, int frames);
std::unique_ptr<Pixels> open_pixels(const Source& source, const Header& header);

// spacing.cpp
void read_ultrasound_regions(Attributes main, Header& header);
void read_spacing(const FunctionalGroups& groups, const Header& header, Frame& frame);

// value_transforms.cpp
/// Reads the way from stored values to values in a unit, and on to grey levels. Tables that all frames share
/// are taken from `first`, unless that is null.
void read_value_transforms(const FunctionalGroups& groups, const Header& header, const Frame* first,
                           Frame& frame);

// magnetic_resonance.cpp
void read_mr_frame(const FunctionalGroups& groups, const Header& header, Frame& frame);
void read_mr_header(Attributes main, Header& header);

// siemens_csa.cpp
/// The numeric fields of Siemens's private image header, by name. Empty if the image has none.
std::map<std::string, std::vector<double>> read_csa(Attributes main);

// mosaic.cpp
/// If the image is a mosaic, this gives the header a frame for each tile, and the tiles' size.
void unpack_mosaic(Attributes main, Header& header);
std::unique_ptr<Pixels> tiles_of(std::unique_ptr<Pixels> mosaic, const PixelForm& whole,
                                 const Header& header);

// suv.cpp
std::vector<double> read_suv_factors(const Source& source, const Header& header);

// graphics.cpp
bool has_graphics(Attributes main);
std::vector<Graphics> read_graphics(const Source& source, const Header& header, std::span<const int> frames);

// structures.cpp
void read_segment_styles(Attributes main, Header& header);
std::vector<Structure> read_structures(const Source& source);

// tags.cpp
std::vector<DicomTag> read_tags(const Source& source, bool identify_patient);
Parameters read_parameters(const Source& source);

}  // namespace pixmoor::dicom
