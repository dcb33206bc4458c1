#include "call.h"
#include "io/image/image_reader.h"
#include "parts.h"
#include "records.h"

namespace pixmoor::python {
namespace {

using Data = Annotated<nb::detail::const_name("bytes | bytearray | memoryview | NDArray[numpy.uint8]")>;

Photo decode(const Data& data, const std::string& name) {
  // Other buffers than bytes are copied, since another thread could change them while the GIL is released.
  const nb::bytes bytes(nb::isinstance<nb::bytes>(data) ? nb::object(data)
                                                        : nb::object(nb::memoryview(data)));
  const std::span all(static_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  return without_gil([&] { return decode_photo(all, name); });
}

void bind_bytes(nb::module_& module) {
  module.def(
      "decode_photo", decode, "data"_a, nb::kw_only(), "name"_a = "the data",
      "As read_photo, for a file's bytes. `name` is what errors call it; a DNG or NEF needs its extension "
      "there.");
  module.def(
      "decode_image", [](const Data& data, const std::string& name) { return decode(data, name).image; },
      "data"_a, nb::kw_only(), "name"_a = "the data",
      "The pixels of decode_photo, grey or RGB, as a NumPy array.");
  module.def(
      "encode_image",
      [](const std::string& extension, const Image& image, int quality, const Metadata& metadata) {
        return Binary{without_gil([&] { return encode_image(extension, image, quality, metadata); })};
      },
      "extension"_a, "image"_a, nb::kw_only(), "quality"_a = 92, "metadata"_a = Metadata(),
      "The bytes that write_image would put in a file with that extension, such as '.png'.");
}

}  // namespace

void bind_files(nb::module_& module) {
  using Path = std::filesystem::path;
  def_record<ColourEncoding>(
      module, "ColourEncoding", "Which colours a picture's channels are, and how they follow the light.",
      field("primaries", &ColourEncoding::primaries), field("transfer", &ColourEncoding::transfer));
  def_record<Location>(module, "Location", "Where a picture was taken.",
                       field("latitude", &Location::latitude, "In degrees north."),
                       field("longitude", &Location::longitude, "In degrees east."),
                       field("altitude_m", &Location::altitude_m),
                       field("heading_degrees", &Location::heading_degrees,
                             "None, or that of the picture's middle, clockwise from north."),
                       field("is_heading_magnetic", &Location::is_heading_magnetic));
  def_record<Metadata>(
      module, "Metadata", "What a file says beside its pixels.",
      field<Binary>("icc_profile", &Metadata::icc_profile), field("camera_make", &Metadata::camera_make),
      field("camera_model", &Metadata::camera_model),
      field("taken", &Metadata::taken, "As in EXIF: '2024:05:31 18:02:59'."),
      field("artist", &Metadata::artist), field("copyright", &Metadata::copyright),
      field("pixel_size_um", &Metadata::pixel_size_um, "A pixel's width and height; 0 if unknown."),
      field("xmp", &Metadata::xmp, "Written, but not read."),
      field("encoding", &Metadata::encoding,
            "What the file's tags say. It counts only if there is no icc_profile."),
      field("lens_model", &Metadata::lens_model),
      field("gimbal_degrees", &Metadata::gimbal_degrees,
            "None, or a drone's yaw, pitch and roll. Read, but not written."),
      field("exposure", &Metadata::exposure,
            "Seconds times ISO speed over the squared f-number; 0 if unknown. Read, but not written."),
      field("location", &Metadata::location, "Written, but not read: a file's is in Photo.location."));
  def_record<Photo>(
      module, "Photo", "A picture on the host, with what helps to stitch it.",
      field("image", &Photo::image,
            "Upright: grey, RGB or RGBA, of uint8 or uint16, or of linear light in float16 or float32."),
      field("name", &Photo::name),
      field("focal_px", &Photo::focal_px, "A hint, such as from EXIF; 0 if unknown."),
      field("mask", &Photo::mask, "None, or one uint8 a pixel: 0 hides it."),
      field("metadata", &Photo::metadata),
      field("dpi", &Photo::dpi, "Across and down; 0 if the file does not tell."),
      field("location", &Photo::location, "None, or what its GPS tags say."));
  module.def(
      "read_photo", [](const Path& path) { return without_gil([&] { return read_photo(path); }); }, "path"_a,
      "Reads a picture file, and turns it upright. Transparency becomes the mask. Camera raw, OpenEXR and "
      "float TIFF give linear light in floats.");
  module.def(
      "read_image", [](const Path& path) { return without_gil([&] { return read_photo(path).image; }); },
      "path"_a, "The pixels of read_photo, grey or RGB, as a NumPy array.");
  module.def(
      "write_image",
      [](const Path& path, const Image& image, int quality, const Metadata& metadata) {
        without_gil([&] { write_image(path, image, quality, metadata); });
      },
      "path"_a, "image"_a, nb::kw_only(), "quality"_a = 92, "metadata"_a = Metadata(),
      "Writes grey, RGB or RGBA, by the extension: uint8 or uint16 as JPEG, PNG or TIFF, and linear light in "
      "float16 or float32 as OpenEXR or TIFF. A failure leaves an earlier file as it was.");
  module.def(
      "write_bilevel",
      [](const Path& path, const Image& image, std::array<double, 2> dpi) {
        without_gil([&] { write_bilevel(path, image, dpi); });
      },
      "path"_a, "image"_a, nb::kw_only(), "dpi"_a = std::array<double, 2>(),
      "Writes one channel of uint8 as a PNG of one bit, or as a Group 4 TIFF. 0 is black.");
  module.def("_stored_orientation",
             [](const Path& path) { return without_gil([&] { return stored_orientation(path); }); });
  bind_bytes(module);
}

}  // namespace pixmoor::python
