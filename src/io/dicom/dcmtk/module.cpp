#include "io/dicom/dcmtk/codecs.h"
#include "io/dicom/dcmtk/readers.h"

extern "C" PIXMOOR_API const pixmoor::dicom::Module pixmoor_module = []() noexcept {
  using namespace pixmoor::dicom;
  silence_dcmtk();
  dcmEnableUnknownVRConversion.set(true);  // Otherwise a number with the VR UN would read as hexadecimal.
  return Module{list_archive,  read_member,     read_header, open_pixels,    read_suv_factors,
                read_graphics, read_structures, read_tags,   read_parameters};
}();
