// ImageJ writes lines of key=value. OME-XML has the same facts as attributes of its first Pixels element, and
// of the Channel elements inside that.
#include "io/microscopy/stack_description.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace pixmoor {
namespace {

constexpr auto npos = std::string_view::npos;

double positive_number(std::string_view text) {
  double value = 0;
  std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), value);
  return value > 0 && value < 1e12 ? value : 0;
}

// The limit keeps the product of three within an int.
int size_in(std::string_view text, int most) {
  return static_cast<int>(std::clamp<double>(positive_number(text), 1, most));
}

PlaneAxes axes_of(std::string_view channels, std::string_view slices, std::string_view frames) {
  constexpr int most_planes = 1 << 24;
  PlaneAxes axes;
  axes.channels = size_in(channels, most_planes);
  axes.slices = size_in(slices, most_planes / axes.count());
  axes.frames = size_in(frames, most_planes / axes.count());
  return axes;
}

/// The micrometres in a unit, or 0. The micro sign comes in UTF-8, in Latin-1, and escaped for Java or XML.
double micrometres_in(std::string_view unit) {
  constexpr std::array<std::pair<std::string_view, double>, 22> units{
      {{"um", 1},        {"micron", 1},  {"microns", 1},  {"micrometer", 1},  {"\xC2\xB5m", 1},
       {"\xCE\xBCm", 1}, {"\xB5m", 1},   {"\\u00B5m", 1}, {"\\u00b5m", 1},    {"&#181;m", 1},
       {"&#xB5;m", 1},   {"&#xb5;m", 1}, {"pm", 1e-6},    {"\xC3\x85", 1e-4}, {"\\u00C5", 1e-4},
       {"nm", 1e-3},     {"mm", 1e3},    {"cm", 1e4},     {"m", 1e6},         {"meter", 1e6},
       {"in", 25400},    {"inch", 25400}}};
  const auto found = std::ranges::find(units, unit, [](const auto& entry) { return entry.first; });
  return found == units.end() ? 0 : found->second;
}

StackDescription read_imagej(std::string_view text) {
  const auto value_of = [&](std::string_view key) -> std::string_view {
    const std::size_t at = text.find(fmt::format("\n{}=", key));
    if (at == npos) return {};
    const std::string_view rest = text.substr(at + key.size() + 2);
    return rest.substr(0, rest.find_first_of("\r\n"));
  };
  StackDescription description{axes_of(value_of("channels"), value_of("slices"), value_of("frames"))};
  if (description.axes.count() == 1) description.axes = axes_of({}, value_of("images"), {});
  description.resolution_unit_um = micrometres_in(value_of("unit"));
  const std::string_view depth_unit = value_of("zunit").empty() ? value_of("unit") : value_of("zunit");
  description.axes.slice_spacing_um = positive_number(value_of("spacing")) * micrometres_in(depth_unit);
  return description;
}

/// The text from the first start tag of that name, with or without a prefix; empty if there is none.
std::string_view from_element(std::string_view xml, std::string_view name) {
  for (std::size_t at = 1; (at = xml.find(name, at)) != npos; ++at) {
    const std::string_view rest = xml.substr(at + name.size());
    if ((xml[at - 1] == '<' || xml[at - 1] == ':') && rest.find_first_of(" \t\r\n") == 0) return rest;
  }
  return {};
}

std::string_view attribute_of(std::string_view element, std::string_view name) {
  for (std::size_t at = 0; (at = element.find_first_of("=>", at)) != npos && element[at] == '=';) {
    const std::size_t open = element.find_first_of("\"'", at);
    const std::size_t close = open == npos ? npos : element.find(element[open], open + 1);
    if (close == npos) break;
    const std::string_view before = element.substr(0, at);
    if (before.substr(before.find_last_of(" \t\r\n") + 1) == name)
      return element.substr(open + 1, close - open - 1);
    at = close + 1;
  }
  return {};
}

constexpr std::array<std::pair<std::string_view, std::string_view>, 5> entities{
    {{"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"}, {"&amp;", "&"}}};

std::string unescaped(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const auto entity =
        std::ranges::find_if(entities, [&](const auto& entry) { return text.starts_with(entry.first); });
    plain += entity == entities.end() ? text.substr(0, 1) : entity->second;
    text.remove_prefix(entity == entities.end() ? 1 : entity->first.size());
  }
  return plain;
}

// A numeric reference was not decoded, and so stays as it is.
std::string escaped(std::string_view text) {
  std::string xml;
  for (; !text.empty(); text.remove_prefix(1)) {
    const auto entity =
        std::ranges::find_if(entities, [&](const auto& entry) { return text.starts_with(entry.second); });
    xml += entity == entities.end() || text.starts_with("&#") ? text.substr(0, 1) : entity->first;
  }
  return xml;
}

StackDescription read_ome(std::string_view pixels) {
  const auto length_of = [&](const std::string& name) {
    const std::string_view unit = attribute_of(pixels, name + "Unit");
    return positive_number(attribute_of(pixels, name)) * (unit.empty() ? 1 : micrometres_in(unit));
  };
  StackDescription description{
      axes_of(attribute_of(pixels, "SizeC"), attribute_of(pixels, "SizeZ"), attribute_of(pixels, "SizeT"))};
  description.pixel_size_um = {length_of("PhysicalSizeX"), length_of("PhysicalSizeY")};
  description.axes.slice_spacing_um = length_of("PhysicalSizeZ");
  const std::string_view order = attribute_of(pixels, "DimensionOrder");
  if (order.starts_with("XY") && std::ranges::is_permutation(order.substr(2), description.order))
    description.order = order.substr(2);
  std::vector<std::string>& names = description.axes.channel_names;
  for (std::string_view rest = pixels.substr(0, pixels.find("Pixels>"));
       !(rest = from_element(rest, "Channel")).empty();)
    names.push_back(unescaped(attribute_of(rest, "Name")));
  if (std::ranges::all_of(names, &std::string::empty)) names.clear();
  return description;
}

}  // namespace

StackDescription read_stack_description(std::string_view text) {
  if (text.starts_with("ImageJ=")) return read_imagej(text);
  return text.find("OME") != npos ? read_ome(from_element(text, "Pixels")) : StackDescription();
}

std::string imagej_description(const PlaneAxes& axes, const Shape& page) {
  std::string text =
      fmt::format("ImageJ=1.11a\nimages={}\nchannels={}\nslices={}\nframes={}\nhyperstack=true\n",
                  axes.count(), axes.channels, axes.slices, axes.frames);
  if (axes.channels > 1 && page.channels == 1) text += "mode=composite\n";
  if (axes.slice_spacing_um > 0)
    text += fmt::format("unit=cm\nspacing={:.9g}\n", axes.slice_spacing_um / 1e4);
  return text;
}

std::string ome_description(const PlaneAxes& axes, const Shape& page, std::array<double, 2> pixel_size_um) {
  std::string sizes;
  for (const auto& [axis, size] :
       {std::pair{'X', pixel_size_um[0]}, {'Y', pixel_size_um[1]}, {'Z', axes.slice_spacing_um}}) {
    if (size > 0) sizes += fmt::format(R"( PhysicalSize{}="{:.9g}")", axis, size);
  }
  std::string channels;
  for (int i = 0; i < axes.channels; ++i) {
    const bool is_named = i < std::ssize(axes.channel_names) && !axes.channel_names[i].empty();
    channels += fmt::format(R"(<Channel ID="Channel:0:{}"{} SamplesPerPixel="{}"/>)", i,
                            is_named ? fmt::format(R"( Name="{}")", escaped(axes.channel_names[i])) : "",
                            page.channels);
  }
  return fmt::format(
      R"(<?xml version="1.0" encoding="UTF-8"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">)"
      R"(<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type="{}" SizeX="{}" SizeY="{}" )"
      R"(SizeC="{}" SizeZ="{}" SizeT="{}" Interleaved="{}"{}>{}<TiffData IFD="0" PlaneCount="{}"/></Pixels></Image></OME>)",
      page.type == ElementType::f32 ? "float" : fmt::format("uint{}", 8 * element_bytes(page.type)),
      page.width, page.height, axes.channels * page.channels, axes.slices, axes.frames, page.channels > 1,
      sizes, channels, axes.count());
}

}  // namespace pixmoor
