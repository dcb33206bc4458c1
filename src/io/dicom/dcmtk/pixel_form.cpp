// Reads and validates the attributes that describe a DICOM image's samples, palette and lookup tables.
#include <bit>

#include "io/dicom/dcmtk/readers.h"

namespace pixmoor::dicom {
namespace {

using Words = std::vector<std::uint16_t>;

Words bytes_of(const Words& words) {
  Words bytes;
  for (const std::uint16_t word : words) {
    bytes.push_back(word & 0xFF);
    bytes.push_back(word >> 8);
  }
  return bytes;
}

/// A segmented palette, as in PS3.3 C.7.9.2. Its `units` are of 8 or 16 bits.
class Segments {
 public:
  Segments(Words units, int unit_bytes) : units_(std::move(units)), unit_bytes_(unit_bytes) {
    for (std::size_t at = 0; at + 1 < units_.size();) at = expand(at, true);
  }

  Words entries;

 private:
  [[noreturn]] static void refuse() { fail<InputError>("its segmented palette is damaged"); }

  std::uint16_t unit(std::size_t at) const {
    if (at >= units_.size()) refuse();
    return units_[at];
  }

  /// Returns where the next segment starts.
  std::size_t expand(std::size_t at, bool may_refer) {
    enum Kind : std::uint8_t { discrete, linear, indirect };
    const int kind = unit(at);
    const int count = unit(at + 1);
    if (entries.size() > 65536 || ++segments_ > 1 << 20) refuse();
    if (kind == discrete) {
      for (int i = 0; i < count; ++i) entries.push_back(unit(at + 2 + i));
      return at + 2 + count;
    }
    if (kind == linear && !entries.empty()) {
      const double start = entries.back();
      for (int i = 1; i <= count; ++i)
        entries.push_back(std::lround(start + (unit(at + 2) - start) * i / count));
      return at + 3;
    }
    if (kind != indirect || !may_refer) refuse();
    const int parts = 4 / unit_bytes_;
    std::size_t offset = 0;
    for (int i = 0; i < parts; ++i) offset |= std::size_t{unit(at + 2 + i)} << (8 * unit_bytes_ * i);
    offset /= unit_bytes_;
    for (int i = 0; i < count; ++i) offset = expand(offset, false);
    return at + 2 + parts;
  }

  Words units_;
  int unit_bytes_;
  int segments_ = 0;
};

Lut make_lut(const Words& descriptor, Words data, bool starts_signed, std::string_view what) {
  if (descriptor.size() != 3) fail<InputError>("its {} has no descriptor of three numbers", what);
  const std::size_t count = descriptor[0] == 0 ? 65536 : descriptor[0];
  if (descriptor[2] <= 8 && data.size() < count) data = bytes_of(data);
  if (data.size() < count) fail<InputError>("its {} has {} entries of {}", what, data.size(), count);
  data.resize(count);
  const int used_bits = static_cast<int>(std::bit_width(std::ranges::max(data)));
  return {starts_signed ? static_cast<std::int16_t>(descriptor[1]) : int{descriptor[1]},
          std::clamp<int>(descriptor[2], std::max(used_bits, 1), 16), std::move(data)};
}

std::shared_ptr<const std::array<Lut, 3>> read_palette(Attributes main, bool is_signed) {
  auto palette = std::make_shared<std::array<Lut, 3>>();
  std::uint16_t brightest = 0;
  for (int c = 0; c < 3; ++c) {
    const auto words = [&](const DcmTagKey& red) {
      return main.words(DcmTagKey(red.getGroup(), red.getElement() + c));
    };
    const Words descriptor = words(DCM_RedPaletteColorLookupTableDescriptor);
    Words data = words(DCM_RedPaletteColorLookupTableData);
    if (data.empty() && descriptor.size() == 3) {
      const Words segments = words(DCM_SegmentedRedPaletteColorLookupTableData);
      data = (descriptor[2] <= 8 ? Segments(bytes_of(segments), 1) : Segments(segments, 2)).entries;
    }
    (*palette)[c] = make_lut(descriptor, std::move(data), is_signed, "palette");
    brightest = std::max(brightest, std::ranges::max((*palette)[c].entries));
  }
  // Some files declare 8-bit entries as 16-bit and others the reverse, so the largest entry decides.
  for (Lut& lut : *palette) {
    for (std::uint16_t& entry : lut.entries) entry >>= brightest > 255 ? 8 : 0;
    lut.bits = 8;
  }
  return palette;
}

void require_known(const PixelForm& form) {
  if (form.columns < 1 || form.rows < 1 || form.columns > 65535 || form.rows > 65535) {
    fail<InputError>("its Rows and Columns are {} and {}", form.rows, form.columns);
  }
  const int bits = form.bits_allocated;
  const bool is_known = form.is_float       ? form.samples == 1
                        : form.samples == 1 ? bits == 1 || bits == 8 || bits == 16 || bits == 32
                                            : form.samples == 3 && (bits == 8 || bits == 16);
  if (!is_known) fail<InputError>("pixels of {} samples of {} bits are not supported", form.samples, bits);
  if (form.bits_stored < 1 || form.bits_stored > bits || form.high_bit >= bits) {
    fail<InputError>("its BitsStored of {} and HighBit of {} do not fit its BitsAllocated of {}",
                     form.bits_stored, form.high_bit, bits);
  }
  const std::string& name = form.photometric;
  const bool fits = form.samples == 1
                        ? name == "MONOCHROME1" || name == "MONOCHROME2" || name == "PALETTE COLOR"
                        : name == "RGB" || name.starts_with("YBR_");
  if (!fits) fail<InputError>("its PhotometricInterpretation does not suit {} samples a pixel", form.samples);
}

}  // namespace

std::shared_ptr<const Lut> read_lut(Attributes item, bool starts_signed) {
  Words data = item.words(DCM_LUTData);
  // Some scanners write an item with nothing in it.
  if (data.empty()) return nullptr;
  return std::make_shared<Lut>(
      make_lut(item.words(DCM_LUTDescriptor), std::move(data), starts_signed, "LUT"));
}

PixelForm read_pixel_form(Dataset& dataset) {
  const Attributes main(&dataset.main);
  const DcmTagKey kind = dataset.pixel_data()->getTag();
  PixelForm form;
  form.columns = main.whole(DCM_Columns);
  form.rows = main.whole(DCM_Rows);
  form.samples = main.whole(DCM_SamplesPerPixel, 1);
  form.is_float = kind != DCM_PixelData;
  form.bits_allocated = !form.is_float ? main.whole(DCM_BitsAllocated) : kind == DCM_FloatPixelData ? 32 : 64;
  form.bits_stored = form.is_float ? form.bits_allocated : main.whole(DCM_BitsStored, form.bits_allocated);
  form.high_bit = std::max(form.is_float ? 0 : main.whole(DCM_HighBit), form.bits_stored - 1);
  form.is_signed = main.whole(DCM_PixelRepresentation) == 1 && form.samples == 1 && form.bits_allocated > 1;
  form.is_planar = main.whole(DCM_PlanarConfiguration) == 1;
  form.photometric = main.text(DCM_PhotometricInterpretation);
  if (form.photometric.empty()) form.photometric = form.samples == 1 ? "MONOCHROME2" : "RGB";
  require_known(form);
  if (form.is_float || form.samples > 1) return form;
  if (form.photometric == "PALETTE COLOR") {
    form.palette = read_palette(main, form.is_signed);
  } else {
    form.modality_lut = read_lut(main.first(DCM_ModalityLUTSequence), form.is_signed);
  }
  return form;
}

}  // namespace pixmoor::dicom
