#include "io/image/libraw/raw_file.h"

#include <algorithm>
#include <ctime>

#include "platform/process.h"

namespace pixmoor::raw {
namespace {

constexpr const char* remedy = "build pixmoor with a newer LibRaw, or convert the file to DNG or TIFF";

[[noreturn]] void refuse_as_damaged() {
  fail<InputError>(
      "the camera raw is damaged or truncated, or compressed in a way that LibRaw {} does not know",
      LibRaw::version());
}

/// LibRaw tells the directory in the upper half of a tag.
std::optional<ExifIfd> directory_of(int tag) {
  constexpr int gps = 5;
  constexpr int first_page = 0x10;
  const int mark = tag >> 16;
  if (mark == 0) return EXIF_IFD_EXIF;
  if (mark == gps) return EXIF_IFD_GPS;
  return mark >= first_page ? std::optional(EXIF_IFD_0) : std::nullopt;
}

// LibRaw took the camera's clock to show this machine's time zone.
std::string date_of(std::time_t time) {
  std::array<char, 32> text{};
  if (const std::optional<std::tm> parts = platform::local_time(time); parts && time > 0)
    std::strftime(text.data(), text.size(), "%Y:%m:%d %H:%M:%S", &*parts);
  return text.data();
}

}  // namespace

int RawFile::Input::read(void* target, std::size_t size, std::size_t count) {
  const int got = LibRaw_buffer_datastream::read(target, size, count);
  has_run_out = has_run_out || (got == 0 && size * count > 0);
  return got;
}

RawFile::RawFile(ByteSpan bytes, const ModuleHost& host)
    : host_(host), input_(const_cast<std::uint8_t*>(bytes.data()), bytes.size()) {
  libraw_data_t& data = library_->imgdata;
  data.params.use_camera_wb = 1;  // it also makes LibRaw take a colour matrix from the file
  library_->set_dataerror_handler(nullptr, nullptr);
  library_->set_exifparser_handler(keep_field, this);
  check(library_->open_datastream(&input_));
  const libraw_internal_data_t& internal = *library_->get_internal_data_pointer();
  if (data.idata.colors > 1 && internal.internal_output_params.raw_color != 0) {
    fail<InputError>("LibRaw {} does not know the colours of this camera, {} {}; {}", LibRaw::version(),
                     data.idata.make, data.idata.model, remedy);
  }
  // LibRaw's parallel decoders end the process if their data ends early.
  if (internal.unpacker_data.data_offset + internal.unpacker_data.data_size > std::ssize(bytes))
    refuse_as_damaged();
  host.allocate(data.sizes.raw_width, data.sizes.raw_height, 1, ElementType::u8);  // checks the size
  input_.has_run_out = false;
  check(library_->unpack());
  if (library_->error_count() > 0 || (input_.has_run_out && data.idata.dng_version != 0)) refuse_as_damaged();
}

void RawFile::check(int status) {
  if (status == LIBRAW_SUCCESS) return;
  if (status == LIBRAW_UNSUFFICIENT_MEMORY) fail<ResourceError>("out of host memory in LibRaw");
  if (status == LIBRAW_TOO_BIG) fail<InputError>("its header claims more pixels than LibRaw takes");
  if (status != LIBRAW_FILE_UNSUPPORTED && status != LIBRAW_NOT_IMPLEMENTED) refuse_as_damaged();
  fail<InputError>("LibRaw {} does not know this camera or this kind of camera raw; {}", LibRaw::version(),
                   remedy);
}

void RawFile::keep_field(void* self, int tag, int type, int count, unsigned order, void* stream,
                         INT64 /*base*/) {
  constexpr unsigned big_endian = 0x4D4D;
  constexpr int max_text_bytes = 4096;
  constexpr int max_number_bytes = 8;
  const std::optional<ExifIfd> directory = directory_of(tag);
  if (!directory || count <= 0 || count > (type == EXIF_FORMAT_ASCII ? max_text_bytes : 4) || type < 1 ||
      type > EXIF_FORMAT_DOUBLE)
    return;
  auto& file = *static_cast<RawFile*>(self);
  // The stream is at the value, and LibRaw seeks back afterwards.
  Bytes bytes(type == EXIF_FORMAT_ASCII ? count : count * max_number_bytes);
  bytes.resize(static_cast<LibRaw_abstract_datastream*>(stream)->read(bytes.data(), 1, bytes.size()));
  ExifField field = file.host_.read_exif_field(static_cast<ExifFormat>(type), bytes, order == big_endian);
  field.numbers.resize(std::min<std::size_t>(field.numbers.size(), count));
  file.fields_.try_emplace({*directory, tag & 0xFFFF}, std::move(field));
}

ExifFields RawFile::exif() const {
  const libraw_data_t& data = library_->imgdata;
  ExifFields fields = fields_;
  for (const auto& [tag, value] : {std::pair<ExifTag, double>{EXIF_TAG_EXPOSURE_TIME, data.other.shutter},
                                   {EXIF_TAG_FNUMBER, data.other.aperture},
                                   {EXIF_TAG_ISO_SPEED_RATINGS, data.other.iso_speed},
                                   {EXIF_TAG_FOCAL_LENGTH_IN_35MM_FILM, data.lens.FocalLengthIn35mmFormat}}) {
    if (value > 0) fields.try_emplace({EXIF_IFD_EXIF, tag}, ExifField{EXIF_FORMAT_RATIONAL, {value}});
  }
  const auto add_text = [&](ExifIfd directory, ExifTag tag, const std::string& text) {
    std::string& own = fields[{directory, tag}].text;
    if (own.empty()) own = text;
  };
  add_text(EXIF_IFD_0, EXIF_TAG_MAKE, data.idata.make);
  add_text(EXIF_IFD_0, EXIF_TAG_MODEL, data.idata.model);
  add_text(EXIF_IFD_0, EXIF_TAG_ARTIST, data.other.artist);
  add_text(EXIF_IFD_EXIF, EXIF_TAG_LENS_MODEL, data.lens.Lens);
  add_text(EXIF_IFD_EXIF, EXIF_TAG_DATE_TIME_ORIGINAL, date_of(data.other.timestamp));
  if (data.idata.xmpdata != nullptr)
    add_text(EXIF_IFD_0, EXIF_TAG_XML_PACKET, {data.idata.xmpdata, data.idata.xmplen});
  // The bits of LibRaw's flip mean mirroring across, mirroring down and transposing.
  constexpr std::array<double, 8> orientations{1, 2, 4, 3, 5, 8, 6, 7};
  fields[{EXIF_IFD_0, EXIF_TAG_ORIENTATION}].numbers = {orientations.at(data.sizes.flip & 7)};
  return fields;
}

}  // namespace pixmoor::raw
