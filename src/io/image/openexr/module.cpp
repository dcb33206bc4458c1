// OpenEXR's files, in memory. The library's own threads are not used.
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfInputFile.h>
#include <ImfOutputFile.h>
#include <ImfRgbaFile.h>
#include <ImfStandardAttributes.h>
#include <ImfStdIO.h>
#include <ImfVersion.h>

#include <algorithm>

#include "io/image/picture_modules.h"

namespace pixmoor {
namespace {

using Names = std::vector<std::string>;

class MemoryInput final : public Imf::IStream {
 public:
  explicit MemoryInput(ByteSpan bytes) : IStream(""), bytes_(bytes) {}

  bool read(char* target, int count) override {
    if (count < 0 || at_ > bytes_.size() || static_cast<std::size_t>(count) > bytes_.size() - at_)
      throw Iex::InputExc("Its data ends early.");
    std::copy_n(bytes_.data() + at_, count, target);
    at_ += count;
    return at_ < bytes_.size();
  }
  std::uint64_t tellg() override { return at_; }
  void seekg(std::uint64_t position) override { at_ = position; }

 private:
  ByteSpan bytes_;
  std::uint64_t at_ = 0;
};

Imf::PixelType pixel_type_of(const Shape& shape) {
  return shape.type == ElementType::f16 ? Imf::HALF : Imf::FLOAT;
}

Imf::FrameBuffer frame_of(const Image& image, const Names& names, const Imath::Box2i& window) {
  Imf::FrameBuffer frame;
  for (std::size_t c = 0; c < names.size(); ++c) {
    frame.insert(names[c], Imf::Slice::Make(pixel_type_of(image.shape()),
                                            image.row(0) + c * element_bytes(image.shape().type), window,
                                            image.shape().pixel_bytes(), image.pitch()));
  }
  return frame;
}

// The library allocates whatever length an attribute claims, before it reads any of it.
void require_whole_attributes(std::string_view rest) {
  while (!rest.starts_with('\0')) {
    // An attribute is a name and a type, each ending in zero, then a length of four bytes and the value.
    const std::size_t type_end = rest.find('\0', rest.find('\0') + 1);
    std::uint32_t length = 0;
    const bool has_length = type_end != std::string_view::npos && type_end + sizeof length < rest.size();
    if (has_length) rest.copy(reinterpret_cast<char*>(&length), sizeof length, type_end + 1);
    const std::size_t end = type_end + 1 + sizeof length + length;
    if (!has_length || end > rest.size()) throw Iex::InputExc("Its header ends early.");
    rest.remove_prefix(end);
  }
}

/// Opening a file allocates by its header's sizes, so the header is read and checked first.
Imf::Header read_header(ByteSpan bytes) {
  MemoryInput input(bytes);
  std::array<int, 2> magic_and_version{};
  input.read(reinterpret_cast<char*>(magic_and_version.data()), sizeof magic_and_version);
  require_whole_attributes(as_text(bytes.subspan(sizeof magic_and_version)));
  Imf::Header header;
  header.readFrom(input, magic_and_version[1]);
  header.sanityCheck(header.hasTileDescription());
  return header;
}

void require_plausible_size(const Imf::Header& header, std::size_t file_bytes) {
  const Imath::V2d size = header.dataWindow().size() + Imath::V2i(1, 1);
  // Deflate shrinks data about a thousandfold at most. DWA first reduces a flat block of 64 pixels to one
  // value.
  const bool is_dwa =
      header.compression() == Imf::DWAA_COMPRESSION || header.compression() == Imf::DWAB_COMPRESSION;
  bool is_plausible = size.x * size.y <= (is_dwa ? 64 : 1) * 1024.0 * static_cast<double>(file_bytes);
  if (header.hasTileDescription()) {
    const double tile = 1.0 * header.tileDescription().xSize * header.tileDescription().ySize;
    is_plausible = is_plausible && tile <= std::max(0x1p26, 4 * size.x * size.y) &&
                   size.x * size.y / tile < static_cast<double>(file_bytes);
  }
  if (!is_plausible) throw Iex::InputExc("Its header claims more pixels than it holds.");
}

/// The unnamed layer's colours, or else those of the first layer that has any, or else the first channel.
Names picture_channels(const Imf::ChannelList& channels) {
  const auto has = [&](const std::string& name) { return channels.findChannel(name) != nullptr; };
  std::set<std::string> layers;
  channels.layers(layers);
  Names prefixes{""};
  for (const std::string& layer : layers) prefixes.push_back(layer + ".");
  for (const std::string& prefix : prefixes) {
    for (Names names : {Names{"R", "G", "B"}, Names{"Y", "RY", "BY"}, Names{"Y"}}) {
      for (std::string& name : names) name.insert(0, prefix);
      if (!std::ranges::all_of(names, has)) continue;
      if (has(prefix + "A")) names.push_back(prefix + "A");
      return names;
    }
  }
  if (channels.begin() == channels.end()) fail<InputError>("it has no channels");
  return {channels.begin().name()};
}

ExrModule::Attributes attributes_of(const Imf::Header& header) {
  ExrModule::Attributes attributes;
  if (Imf::hasChromaticities(header)) {
    const auto& [red, green, blue, white] = Imf::chromaticities(header);
    attributes.chromaticities = {{{red.x, red.y}, {green.x, green.y}, {blue.x, blue.y}, {white.x, white.y}}};
  }
  for (auto one = header.begin(); one != header.end(); ++one) {
    if (const auto* text = header.findTypedAttribute<Imf::StringAttribute>(one.name()))
      attributes.texts[one.name()] = text->value();
    if (const auto* number = header.findTypedAttribute<Imf::FloatAttribute>(one.name()))
      attributes.numbers[one.name()] = number->value();
  }
  return attributes;
}

void read_pixels(ByteSpan bytes, const Names& names, const Image& image) {
  MemoryInput input(bytes);
  Imf::InputFile file(input, 0);
  if (!file.isComplete()) throw Iex::InputExc("Some of its pixels are missing.");
  const Imath::Box2i window = file.header().dataWindow();
  file.setFrameBuffer(frame_of(image, names, window));
  file.readPixels(window.min.y, window.max.y);
}

// Only the RGBA interface turns luminance and subsampled chroma into colours. It always gives alpha.
void read_luminance_and_chroma(ByteSpan bytes, const std::string& luminance, const Image& rgba) {
  MemoryInput input(bytes);
  Imf::RgbaInputFile file(input, luminance.substr(0, std::max<std::size_t>(luminance.size(), 2) - 2), 0);
  const Imath::Box2i window = file.dataWindow();
  file.setFrameBuffer(Imf::ComputeBasePointer(rgba.row<Imf::Rgba>(0), window), 1, rgba.width());
  file.readPixels(window.min.y, window.max.y);
}

ExrModule::Picture decode(ByteSpan bytes, const ModuleHost& host) try {
  const Imf::Header header = read_header(bytes);
  const Names names = picture_channels(header.channels());
  const bool has_chroma = names.size() > 2 && names[1].ends_with("RY");
  const bool is_half = has_chroma || std::ranges::all_of(names, [&](const std::string& name) {
                         return header.channels()[name].type == Imf::HALF;
                       });
  const Imath::V2i size = header.dataWindow().size() + Imath::V2i(1, 1);
  const int channels = static_cast<int>(names.size());
  ExrModule::Picture picture{
      host.allocate(size.x, size.y, has_chroma ? 4 : channels, is_half ? ElementType::f16 : ElementType::f32),
      attributes_of(header), -channels};
  for (auto one = header.channels().begin(); one != header.channels().end(); ++one) ++picture.unused_channels;
  require_plausible_size(header, bytes.size());
  has_chroma ? read_luminance_and_chroma(bytes, names[0], picture.image)
             : read_pixels(bytes, names, picture.image);
  return picture;
} catch (const Iex::BaseExc& error) {
  // The library starts with a sentence that names the file, which has no name here.
  const std::string_view message = error.what();
  const std::size_t end = message.rfind("\"\". ");
  fail<InputError>("bad or truncated OpenEXR: {}",
                   message.substr(end == std::string_view::npos ? 0 : end + 4));
}

Names names_of(const Shape& shape) {
  Names names = shape.channels < 3 ? Names{"Y"} : Names{"R", "G", "B"};
  if (shape.channels % 2 == 0) names.emplace_back("A");
  return names;
}

Imf::Header header_of(const Shape& shape, int top) {
  const Imath::Box2i window({0, top}, {shape.width - 1, top + shape.height - 1});
  Imf::Header header(window, window);
  header.compression() = Imf::ZIP_COMPRESSION;
  for (const std::string& name : names_of(shape))
    header.channels().insert(name, Imf::Channel(pixel_type_of(shape)));
  return header;
}

Bytes bytes_of(const Imf::StdOSStream& output, std::size_t from) {
  const std::string text = output.str();
  return {text.begin() + static_cast<std::ptrdiff_t>(from), text.end()};
}

Bytes encode_header(const Shape& shape, const ExrModule::Attributes& attributes) try {
  Imf::Header header = header_of(shape, 0);
  const auto point = [&](int i) {
    return Imath::V2f(Imath::V2d(attributes.chromaticities[i][0], attributes.chromaticities[i][1]));
  };
  Imf::addChromaticities(header, {point(0), point(1), point(2), point(3)});
  for (const auto& [name, text] : attributes.texts) header.insert(name, Imf::StringAttribute(text));
  for (const auto& [name, number] : attributes.numbers) header.insert(name, Imf::FloatAttribute(number));
  Imf::StdOSStream output;
  const Imf::OutputFile file(output, header, 0);
  return bytes_of(output, 0);
} catch (const Iex::BaseExc& error) {
  fail<ResourceError>("OpenEXR cannot write this picture: {}", error.what());
}

Bytes encode_chunks(const Image& rows, int top) try {
  Imf::StdOSStream output;
  Imf::OutputFile file(output, header_of(rows.shape(), top), 0);
  const std::uint64_t header_bytes = output.tellp();
  file.setFrameBuffer(frame_of(rows, names_of(rows.shape()), file.header().dataWindow()));
  file.writePixels(rows.height());
  return bytes_of(output, header_bytes);
} catch (const Iex::BaseExc& error) {
  fail<ResourceError>("OpenEXR cannot write this picture: {}", error.what());
}

std::string library() { return "OpenEXR " OPENEXR_VERSION_STRING; }

}  // namespace
}  // namespace pixmoor

extern "C" PIXMOOR_API const pixmoor::ExrModule pixmoor_module{
    pixmoor::library, pixmoor::decode, pixmoor::encode_header, pixmoor::encode_chunks};
