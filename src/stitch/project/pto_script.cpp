#include "stitch/project/pto_script.h"

#include <charconv>
#include <map>
#include <utility>

#include "io/image/photo_files.h"
#include "io/text_file.h"

namespace pixmoor {
namespace {

constexpr const char* spaces = " \t\r";
// Hugin writes about 40 on a line.
constexpr std::size_t max_fields = 200;

/// Each value follows its name with nothing between, as in: w800 v=0 n"a b.jpg".
using Fields = std::map<std::string_view, std::string_view>;

Fields fields_of(std::string_view line) {
  Fields fields;
  for (std::size_t at = line.find_first_not_of(spaces); at != std::string_view::npos && line[at] != '#';) {
    const std::size_t value = std::min(
        line.size(), line.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", at));
    const std::size_t quoted = line.substr(value).starts_with('"') ? 1 : 0;
    const std::size_t end =
        std::min(line.size(), line.find_first_of(quoted == 1 ? "\"" : spaces, value + quoted));
    if (quoted == 1 && end == line.size()) fail<InputError>("a quote is not closed");
    // The output's pixel type is the one value that may be all letters.
    const std::string_view word = line.substr(at, end - at);
    if ((value == at || end == value) && word != "TFLOAT" && word != "TDOUBLE")
      fail<InputError>("'{}' is not a name followed by its value", word.substr(0, 40));
    if (fields.size() == max_fields) fail<InputError>("it has more than {} values", max_fields);
    fields[line.substr(at, value - at)] = line.substr(value + quoted, end - value - quoted);
    at = line.find_first_not_of(spaces, end + quoted);
  }
  return fields;
}

double parse_number(std::string_view key, std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] =
      std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), value);
  if (error != std::errc() || end != std::to_address(text.end()) || !(std::abs(value) < 1e9)) {
    fail<InputError>("{} is '{}'; expected a number, with a point for decimals", key, text.substr(0, 40));
  }
  return value;
}

double number_in(const Fields& fields, std::string_view key, double usual = 0) {
  const auto found = fields.find(key);
  return found == fields.end() ? usual : parse_number(key, found->second);
}

int integer_in(const Fields& fields, std::string_view key) {
  return static_cast<int>(number_in(fields, key));
}

std::vector<double> numbers_in(const Fields& fields, std::string_view key, const char* separators) {
  const std::string_view text = fields.contains(key) ? fields.at(key) : "";
  std::vector<double> numbers;
  for (std::size_t at = text.find_first_not_of(separators); at != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, at);
    numbers.push_back(parse_number(key, text.substr(at, end - at)));
    at = text.find_first_not_of(separators, end);
  }
  return numbers;
}

void require_keys(const Fields& fields, std::string_view keys, std::string_view owner) {
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!fields.contains(keys.substr(i, 1))) fail<InputError>("the {} has no {}", owner, keys[i]);
  }
}

Rect crop_in(const Fields& fields, std::string_view key) {
  if (!fields.contains(key)) return {};
  const std::vector<double> edges = numbers_in(fields, key, ",");
  if (edges.size() != 4) fail<InputError>("the crop {} must be four numbers: left,right,top,bottom", key);
  const auto edge = [&](int i) { return static_cast<int>(edges[i]); };
  return {edge(0), edge(2), edge(1) - edge(0), edge(3) - edge(2)};
}

Lens lens_numbered(int number) {
  if (number == hugin_circular_fisheye) return Lens::fisheye;
  const auto known = std::ranges::find(hugin_lenses, number);
  if (known != hugin_lenses.end()) return static_cast<Lens>(known - hugin_lenses.begin());
  if (number == 19) {
    fail<InputError>(
        "the lens type f19 is equisolid in a manual of Panorama Tools, but rectilinear to Hugin; write f21 "
        "or f0");
  }
  const std::map<int, const char*> names{
      {1, "cylindrical"}, {4, "equirectangular"}, {7, "mirror"}, {8, "orthographic"}, {20, "Thoby fisheye"}};
  fail<InputError>("the lens type f{} ({}) is not one that pixmoor has", number,
                   names.contains(number) ? names.at(number) : "unknown");
}

/// Images have one lens if any of these is linked.
bool belongs_to_lens(std::string_view key) {
  return key.size() == 1 ? std::string_view("vabcdegt").find(key) != std::string_view::npos
                         : key.starts_with('R') || key.starts_with('V');
}

class Parser {
 public:
  void read_line(std::string_view line, int number) {
    line_ = number;
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(spaces)));
    // Hugin keeps what Panorama Tools does not know of an image in a comment above it.
    if (line.starts_with("#-hugin")) is_next_active_ = line.find("disabled") == std::string_view::npos;
    if (line.size() < 2 || (line[1] != ' ' && line[1] != '\t')) return;
    if (line[0] == 'p') read_view(fields_of(line.substr(1)));
    if (line[0] == 'i') read_image(fields_of(line.substr(1)));
    if (line[0] == 'k') read_mask(fields_of(line.substr(1)));
    if (line[0] == 'c') read_point(fields_of(line.substr(1)));
  }

  PtoScript finish() {
    const auto is_corrected = [&](double value) { return std::abs(value - output_exposure_) > 0.01; };
    if (std::ranges::any_of(exposures_, is_corrected)) script_.corrections.insert("exposure");
    for (const PtoMask& mask : script_.masks) {
      if (mask.image < 0 || mask.image >= std::ssize(script_.images))
        fail<InputError>("line {}: the mask is for image {}, which is not there", mask.line, mask.image);
    }
    return std::move(script_);
  }

 private:
  void read_view(const Fields& fields) {
    require_keys(fields, "f", "panorama");
    if (number_in(fields, "w") < 0 || number_in(fields, "h") < 0 || number_in(fields, "v") < 0)
      fail<InputError>("the panorama's w, h and v must not be negative");
    script_.view = {integer_in(fields, "f"), integer_in(fields, "w"), integer_in(fields, "h"),
                    number_in(fields, "v"),  crop_in(fields, "S"),    numbers_in(fields, "P", spaces)};
    output_exposure_ = number_in(fields, "E");
  }

  void read_image(Fields fields) {
    const int index = static_cast<int>(script_.images.size());
    require_photo_count(script_.images.size() + 1);
    PtoImage image{
        .is_active = std::exchange(is_next_active_, true), .lens = index, .stack = index, .line = line_};
    for (auto& [key, value] : fields) {
      if (key == "n" || key == "Vf" || !value.starts_with('=')) continue;
      const double number = parse_number(key, value.substr(1));
      const auto source = static_cast<std::size_t>(std::abs(number));
      if (number < 0 || source >= earlier_.size() || !earlier_[source].contains(key))
        fail<InputError>("{}{} refers to no earlier image's value", key, value);
      value = earlier_[source].at(key);
      if (key == "j") image.stack = script_.images[source].stack;
      if (belongs_to_lens(key)) image.lens = script_.images[source].lens;
    }
    require_keys(fields, "whvn", "image");
    const auto number = [&](const char* key) { return number_in(fields, key); };
    if (number("w") < 1 || number("h") < 1) fail<InputError>("the image's w and h must be at least 1");
    image.model = {integer_in(fields, "w"),
                   integer_in(fields, "h"),
                   lens_numbered(integer_in(fields, "f")),
                   number("v"),
                   {number("y"), number("p"), number("r")},
                   {number("a"), number("b"), number("c")},
                   {number("d"), number("e")},
                   {number("g"), number("t")},
                   {number("TrX"), number("TrY"), number("TrZ")},
                   {number("Tpy"), number("Tpp")}};
    image.name = fields["n"];
    image.crop = crop_in(fields, fields.contains("S") ? "S" : "C");
    image.has_round_crop = integer_in(fields, "f") == hugin_circular_fisheye && !image.crop.empty();
    note_corrections(fields);
    script_.images.push_back(std::move(image));
    earlier_.push_back(std::move(fields));
  }

  void note_corrections(const Fields& fields) {
    const auto note = [&](std::string_view name, std::initializer_list<const char*> keys, double neutral) {
      if (std::ranges::any_of(keys,
                              [&](const char* key) { return number_in(fields, key, neutral) != neutral; }))
        script_.corrections.insert(name);
    };
    note("white balance", {"Er", "Eb"}, 1);
    note("vignetting", {"Vb", "Vc", "Vd"}, 0);
    note("response curve", {"Ra", "Rb", "Rc", "Rd", "Re"}, 0);
    if (fields.contains("Vf") && !fields.at("Vf").empty()) script_.corrections.insert("flat field");
    exposures_.push_back(number_in(fields, "Eev"));
  }

  void read_mask(const Fields& fields) {
    require_keys(fields, "ip", "mask");
    const int type = integer_in(fields, "t");
    if (type < 0 || type > static_cast<int>(PtoMaskType::exclude_lens))
      fail<InputError>("the mask type t{} is not one of Hugin's, which are t0 to t4", type);
    const std::vector<double> numbers = numbers_in(fields, "p", spaces);
    if (numbers.size() % 2 != 0) fail<InputError>("the mask's p must be pairs of x and y");
    PtoMask mask{integer_in(fields, "i"), static_cast<PtoMaskType>(type), {}, line_};
    for (std::size_t i = 0; i < numbers.size(); i += 2) mask.points.push_back({numbers[i], numbers[i + 1]});
    // With fewer corners it holds nothing.
    if (mask.points.size() >= 3) script_.masks.push_back(std::move(mask));
  }

  void read_point(const Fields& fields) {
    require_keys(fields, "nNxyXY", "control point");
    const auto number = [&](const char* key) { return number_in(fields, key); };
    script_.points.push_back({{integer_in(fields, "n"), integer_in(fields, "N")},
                              {{{number("x"), number("y")}, {number("X"), number("Y")}}},
                              number("t") != 0});
  }

  PtoScript script_;
  std::vector<Fields> earlier_;
  std::vector<double> exposures_;
  double output_exposure_ = 0;
  bool is_next_active_ = true;
  int line_ = 0;
};

}  // namespace

PtoScript parse_pto_script(std::string_view text) {
  Parser parser;
  int line = 0;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    ++line;
    at_line(line, [&] { parser.read_line(text.substr(start, end - start), line); });
  }
  return parser.finish();
}

}  // namespace pixmoor
