// Finds each frame's bytes in native or encapsulated pixel data (PS3.5, annex A.4), and decodes them.
#include <dcmtk/dcmdata/dcfcache.h>
#include <dcmtk/dcmdata/dcpixel.h>
#include <dcmtk/dcmdata/dcpixseq.h>
#include <dcmtk/dcmdata/dcpxitem.h>
#include <dcmtk/dcmdata/dcuid.h>

#include <mutex>
#include <set>

#include "io/dicom/dcmtk/codecs.h"
#include "io/dicom/dcmtk/readers.h"

namespace pixmoor::dicom {
namespace {

/// The decoder for a transfer syntax, or null if it is not supported.
Codec codec_for(const std::string& syntax) {
  if (syntax == "1.2.840.10008.1.2.5") return decode_rle;
  constexpr std::string_view family = "1.2.840.10008.1.2.4.";
  const long number =
      syntax.starts_with(family) ? std::strtol(syntax.c_str() + family.size(), nullptr, 10) : 0;
  if (number >= 50 && number <= 70) return decode_jpeg;
  if (number == 80 || number == 81) return decode_jpeg_ls;
  return (number >= 90 && number <= 93) || (number >= 201 && number <= 203) ? decode_jpeg2000 : nullptr;
}

/// The items of encapsulated pixel data: the Basic Offset Table, then the fragments. Empty if the pixels are
/// not compressed.
std::vector<DcmElement*> items_of(Dataset& dataset) {
  auto* pixels = dynamic_cast<DcmPixelData*>(dataset.pixel_data());
  if (pixels == nullptr) return {};
  E_TransferSyntax syntax = EXS_Unknown;
  const DcmRepresentationParameter* parameter = nullptr;
  pixels->getOriginalRepresentationKey(syntax, parameter);
  DcmPixelSequence* sequence = nullptr;
  if (pixels->getEncapsulatedRepresentation(syntax, parameter, sequence).bad() || sequence == nullptr)
    return {};
  std::vector<DcmElement*> items;
  for (DcmObject* next = nullptr; (next = sequence->nextInContainer(next)) != nullptr;)
    items.push_back(static_cast<DcmElement*>(next));
  return items;
}

/// The number of bits in one uncompressed frame.
std::uint64_t native_bits(const PixelForm& form, int frames, std::uint64_t all_bytes) {
  const std::uint64_t full = form.sample_count() * form.bits_allocated;
  // Programs that decompress a file often leave YBR_*_422 in its attributes, so the data's size decides
  // whether chroma is really subsampled.
  const bool shares_chroma =
      form.photometric.ends_with("_422") && form.columns % 2 == 0 && 8 * all_bytes / frames < full;
  return shares_chroma ? full / 3 * 2 : full;
}

class FilePixels final : public Pixels {
 public:
  FilePixels(const Source& source, const Header& header)
      : dataset_(source),
        form_(header.form),
        frames_(static_cast<int>(std::ranges::count(header.frames, false, &Frame::is_blank))) {
    if (Attributes(dataset_.whole()).text(DCM_SOPInstanceUID) != header.instance_uid ||
        dataset_.pixel_data() == nullptr) {
      fail<InputError>("the file has changed since its header was read");
    }
    if (header.is_mosaic) {
      form_ = read_pixel_form(dataset_);
      frames_ = 1;
    }
    require_pixel_data(dataset_, form_, frames_);
    data_ = dataset_.pixel_data();
    items_ = items_of(dataset_);
    if (!items_.empty()) find_frames();
  }

  const PixelForm& stored_form() const { return form_; }

  Samples decode(int frame, std::span<std::uint8_t> samples) override {
    if (frame >= frames_) {
      std::ranges::fill(samples, 0);
      return stated_samples(form_);
    }
    if (items_.empty()) return read_native(frame, samples);
    std::vector<std::uint8_t> coded;
    for (std::size_t item = starts_[frame]; item < starts_[frame + 1]; ++item) {
      const std::size_t size = items_[item]->getLengthField();
      coded.resize(coded.size() + size);
      read(*items_[item], 0, std::span(coded).last(size));
    }
    return codec_for(dataset_.transfer_syntax)(coded, form_, samples);
  }

 private:
  void read(DcmElement& element, std::size_t offset, std::span<std::uint8_t> target) {
    const std::scoped_lock lock(mutex_);
    if (!target.empty() && element.getPartialValue(target.data(), offset, target.size(), &file_).bad()) {
      fail<InputError>("its pixel data is truncated");
    }
  }

  Samples read_native(int frame, std::span<std::uint8_t> samples) {
    DcmElement& data = *data_;
    const std::uint64_t bits = native_bits(form_, frames_, data.getLengthField());
    const std::uint64_t first = bits * frame;
    if (form_.bits_allocated == 1) {
      std::vector<std::uint8_t> packed((first % 8 + bits + 7) / 8);
      read(data, first / 8, packed);
      for (std::size_t i = 0, bit = first % 8; i < bits; ++i, ++bit)
        samples[i] = packed[bit / 8] >> bit % 8 & 1;
    } else {
      read(data, first / 8, samples.first(bits / 8));
    }
    // DCMTK swaps the bytes within each 16-bit word, which leaves the two halves of a big-endian 32-bit
    // sample to be swapped here.
    if (form_.bits_allocated == 32 && !form_.is_float &&
        DcmXfer(dataset_.main.getOriginalXfer()).isBigEndian()) {
      for (std::size_t i = 0; i < samples.size(); i += 4)
        std::swap_ranges(&samples[i], &samples[i + 2], &samples[i + 2]);
    }
    Samples result = stated_samples(form_);
    result.lowest_bit = form_.high_bit + 1 - form_.bits_stored;
    result.shares_chroma = bits < form_.sample_count() * form_.bits_allocated;
    result.is_planar = form_.is_planar && !result.shares_chroma;
    return result;
  }

  /// The fragments that start a frame according to the Basic Offset Table.
  std::vector<std::size_t> starts_by_offset_table() {
    std::vector<std::uint32_t> listed(items_[0]->getLengthField() / 4);
    read(*items_[0], 0, {reinterpret_cast<std::uint8_t*>(listed.data()), 4 * listed.size()});
    const std::set<std::uint64_t> offsets(listed.begin(), listed.end());
    std::vector<std::size_t> starts;
    std::uint64_t offset = 0;
    for (std::size_t item = 1; item < items_.size(); offset += 8 + items_[item++]->getLengthField()) {
      if (offsets.contains(offset)) starts.push_back(item);
    }
    return starts;
  }

  /// The fragments that begin with the same bytes as the first, which are a JPEG or JPEG 2000 signature.
  std::vector<std::size_t> starts_by_signature() {
    std::vector<std::size_t> starts;
    std::array<std::uint8_t, 3> signature{};
    for (std::size_t item = 1; item < items_.size(); ++item) {
      std::array<std::uint8_t, 3> start{};
      if (items_[item]->getLengthField() >= start.size()) read(*items_[item], 0, start);
      if (item == 1) signature = start;
      if (start == signature) starts.push_back(item);
    }
    return starts;
  }

  void find_frames() {
    if (frames_ == 1) {
      starts_ = {1};
    } else if (std::ssize(items_) == frames_ + 1) {
      for (std::size_t item = 1; item < items_.size(); ++item) starts_.push_back(item);
    } else {
      starts_ = starts_by_offset_table();
      if (std::ssize(starts_) != frames_) starts_ = starts_by_signature();
    }
    if (std::ssize(starts_) != frames_) {
      fail<InputError>("its pixel data has {} frames, but its NumberOfFrames is {}", starts_.size(), frames_);
    }
    starts_.push_back(items_.size());
  }

  Dataset dataset_;
  PixelForm form_;
  int frames_;
  // Cached, because even a search changes DCMTK's cursors and so is not thread-safe.
  DcmElement* data_ = nullptr;
  std::vector<DcmElement*> items_;
  std::vector<std::size_t> starts_;
  std::mutex mutex_;  // guards the file
  DcmFileCache file_;
};

}  // namespace

void require_pixel_data(Dataset& dataset, const PixelForm& form, int frames) {
  if (frames > max_frames) fail<InputError>("its NumberOfFrames is {}; the limit is {}", frames, max_frames);
  if (const std::vector<DcmElement*> items = items_of(dataset); !items.empty()) {
    const Codec codec = codec_for(dataset.transfer_syntax);
    if (codec == nullptr) {
      fail<InputError>("its transfer syntax ({}) is not supported",
                       dcmFindNameOfUID(dataset.transfer_syntax.c_str(), "of an unknown kind"));
    }
    if (form.sample_bytes() > 2 && (codec == decode_jpeg || codec == decode_jpeg_ls)) {
      fail<InputError>("its transfer syntax cannot hold samples of {} bits", form.bits_allocated);
    }
    if (std::ssize(items) <= frames) {
      fail<InputError>("its pixel data has {} fragments, too few for {} frames", items.size() - 1, frames);
    }
    return;
  }
  const Uint32 field = dataset.pixel_data()->getLengthField();
  const std::uint64_t bytes = field == DCM_UndefinedLength ? 0 : field;
  const std::uint64_t frame_bits = native_bits(form, frames, bytes);
  const std::uint64_t needed = (frame_bits * frames + 7) / 8;
  // Some scanners add a little padding. A larger excess means a wrong stated size, which garbles the image.
  if (bytes < needed || bytes > needed + std::max<std::uint64_t>(frame_bits / 256, 256)) {
    fail<InputError>("its pixel data has {} bytes, but {} frame{} of {}x{} would take {}", bytes, frames,
                     frames > 1 ? "s" : "", form.columns, form.rows, needed);
  }
}

std::unique_ptr<Pixels> open_pixels(const Source& source, const Header& header) {
  auto pixels = std::make_unique<FilePixels>(source, header);
  if (!header.is_mosaic) return pixels;
  const PixelForm whole = pixels->stored_form();
  return tiles_of(std::move(pixels), whole, header);
}

}  // namespace pixmoor::dicom
