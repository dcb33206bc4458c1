// The vendors' attributes that pixmoor reads. They are in the vendors' conformance statements, and dcm2niix's
// notes on each vendor say what they mean.
#pragma once

#include "io/dicom/dcmtk/dataset.h"

namespace pixmoor::dicom {

namespace ge {
inline constexpr PrivateTag scan_start{0x0009, "GEMS_PETD_01", 0x0D, EVR_DT};
inline constexpr PrivateTag sequence_name{0x0019, "GEMS_ACQU_01", 0x9C, EVR_LO};
inline constexpr PrivateTag internal_sequence_name{0x0019, "GEMS_ACQU_01", 0x9E, EVR_LO};
inline constexpr PrivateTag polarity_mode{0x0019, "GEMS_ACQU_01", 0xB3, EVR_DS};
inline constexpr PrivateTag gradient_x{0x0019, "GEMS_ACQU_01", 0xBB, EVR_DS};
inline constexpr PrivateTag gradient_y{0x0019, "GEMS_ACQU_01", 0xBC, EVR_DS};
inline constexpr PrivateTag gradient_z{0x0019, "GEMS_ACQU_01", 0xBD, EVR_DS};
inline constexpr PrivateTag slice_count{0x0021, "GEMS_RELA_01", 0x4F, EVR_SS};
inline constexpr PrivateTag component{0x0043, "GEMS_PARM_01", 0x2F, EVR_SS};
inline constexpr PrivateTag raw_data_type{0x0043, "GEMS_PARM_01", 0x30, EVR_SS};
inline constexpr PrivateTag b_value{0x0043, "GEMS_PARM_01", 0x39, EVR_IS};
inline constexpr PrivateTag group_delay{0x0043, "GEMS_PARM_01", 0x7C, EVR_FL};
}  // namespace ge

namespace philips {
inline constexpr PrivateTag b_value{0x2001, "Philips Imaging DD 001", 0x03, EVR_FL};
inline constexpr PrivateTag phase_number{0x2001, "Philips Imaging DD 001", 0x08, EVR_IS};
inline constexpr PrivateTag gradient_x{0x2005, "Philips MR Imaging DD 001", 0xB0, EVR_FL};
inline constexpr PrivateTag gradient_y{0x2005, "Philips MR Imaging DD 001", 0xB1, EVR_FL};
inline constexpr PrivateTag gradient_z{0x2005, "Philips MR Imaging DD 001", 0xB2, EVR_FL};
inline constexpr PrivateTag frame_attributes{0x2005, "Philips MR Imaging DD 005", 0x0F, EVR_SQ};
inline constexpr PrivateTag b_value_number{0x2005, "Philips MR Imaging DD 005", 0x12, EVR_IS};
inline constexpr PrivateTag gradient_number{0x2005, "Philips MR Imaging DD 005", 0x13, EVR_IS};
inline constexpr PrivateTag label_type{0x2005, "Philips MR Imaging DD 005", 0x29, EVR_CS};
inline constexpr PrivateTag diffusion_order{0x2005, "Philips MR Imaging DD 006", 0x96, EVR_IS};
inline constexpr PrivateTag suv_scale{0x7053, "Philips PET Private Group", 0x00, EVR_DS};
inline constexpr PrivateTag activity_scale{0x7053, "Philips PET Private Group", 0x09, EVR_DS};
}  // namespace philips

namespace siemens {
inline constexpr PrivateTag mosaic_tiles{0x0019, "SIEMENS MR HEADER", 0x0A, EVR_US};
inline constexpr PrivateTag b_value{0x0019, "SIEMENS MR HEADER", 0x0C, EVR_IS};
inline constexpr PrivateTag gradient{0x0019, "SIEMENS MR HEADER", 0x0E, EVR_FD};
inline constexpr PrivateTag frame_attributes{0x0021, "SIEMENS MR SDI 02", 0xFE, EVR_SQ};
inline constexpr PrivateTag frame_coil{0x0021, "SIEMENS MR SDI 02", 0x4F, EVR_LO};
inline constexpr PrivateTag csa_image_header{0x0029, "SIEMENS CSA HEADER", 0x10, EVR_OB};
inline constexpr PrivateTag coil{0x0051, "SIEMENS MR HEADER", 0x0F, EVR_LO};
inline constexpr PrivateTag decay_reference{0x0071, "SIEMENS MED PT", 0x22, EVR_DT};
}  // namespace siemens

namespace uih {
inline constexpr PrivateTag b_value{0x0065, "Image Private Header", 0x09, EVR_FD};
inline constexpr PrivateTag gradient{0x0065, "Image Private Header", 0x37, EVR_FD};
inline constexpr PrivateTag mosaic_tiles{0x0065, "Image Private Header", 0x51, EVR_SQ};
}  // namespace uih

/// All of the above, for the data dictionary.
inline constexpr std::array private_tags{ge::scan_start,
                                         ge::sequence_name,
                                         ge::internal_sequence_name,
                                         ge::polarity_mode,
                                         ge::slice_count,
                                         ge::group_delay,
                                         ge::gradient_x,
                                         ge::gradient_y,
                                         ge::gradient_z,
                                         ge::component,
                                         ge::raw_data_type,
                                         ge::b_value,
                                         philips::b_value,
                                         philips::phase_number,
                                         philips::gradient_x,
                                         philips::gradient_y,
                                         philips::gradient_z,
                                         philips::frame_attributes,
                                         philips::b_value_number,
                                         philips::gradient_number,
                                         philips::label_type,
                                         philips::diffusion_order,
                                         philips::suv_scale,
                                         philips::activity_scale,
                                         siemens::mosaic_tiles,
                                         siemens::b_value,
                                         siemens::gradient,
                                         siemens::frame_attributes,
                                         siemens::frame_coil,
                                         siemens::csa_image_header,
                                         siemens::coil,
                                         siemens::decay_reference,
                                         uih::b_value,
                                         uih::gradient,
                                         uih::mosaic_tiles};

}  // namespace pixmoor::dicom
