#include "io/dicom/dcmtk/dataset.h"

#include <dcmtk/dcmdata/dcdicent.h>
#include <dcmtk/dcmdata/dcdict.h>
#include <dcmtk/dcmdata/dcistrmb.h>
#include <dcmtk/dcmdata/dcistrmf.h>
#include <dcmtk/dcmdata/dcsequen.h>
#include <dcmtk/dcmdata/dcspchrs.h>

#include <charconv>
#include <cmath>
#include <fstream>
#include <functional>

#include "base/text.h"
#include "io/dicom/dcmtk/private_tags.h"
#include "io/dicom/dcmtk/readers.h"
#include "platform/compiler.h"
#include "platform/paths.h"

namespace pixmoor::dicom {
namespace {

/// DCMTK parses nested sequences by unbounded recursion. This stream reports that it has no more data once
/// the stack has grown by 128 KiB, which prevents an overflow.
template <class Base>
class DepthLimitedStream final : public Base {
 public:
  using Base::Base;

  offile_off_t avail() override {
    constexpr std::intptr_t max_stack_bytes = 128 << 10;
    is_too_deep = is_too_deep || std::abs(platform::stack_place() - start_) > max_stack_bytes;
    return is_too_deep ? 0 : Base::avail();
  }

  bool is_too_deep = false;

 private:
  std::intptr_t start_ = platform::stack_place();
};

OFCondition read_object(DcmItem& object, DcmInputStream& stream, E_TransferSyntax syntax) {
  constexpr Uint32 most_bytes_at_once = 4096;
  object.transferInit();
  return object.read(stream, syntax, EGL_noChange, most_bytes_at_once);
}

bool is_all_there(DcmElement& value) {
  const Uint32 size = value.getLengthField();
  char last = 0;
  return size == DCM_UndefinedLength || (size > 0 && value.getPartialValue(&last, size - 1, 1).good());
}

// Adds the vendors' attributes to DCMTK's data dictionary, since a file with implicit VR does not say their
// types.
bool load_dictionary() {
  const bool is_loaded = dcmDataDict.isDictionaryLoaded();
  DcmDataDictionary& dictionary = dcmDataDict.wrlock();
  for (const auto& [group, creator, element, type] : private_tags) {
    dictionary.addEntry(new DcmDictEntry(group, element, type, "PrivateAttribute", 1, DcmVariableVM,
                                         "private", OFTrue, creator));
  }
  dcmDataDict.wrunlock();
  return is_loaded;
}

template <class Stream>
void parse(Dataset& dataset, Stream& stream, const std::function<bool()>& ends_in_zero) {
  auto& [meta, main, transfer_syntax, problem] = dataset;
  OFCondition result = stream.status();
  if (result.good()) result = read_object(meta, stream, EXS_Unknown);
  transfer_syntax = Attributes(&meta).text(DCM_TransferSyntaxUID);
  E_TransferSyntax syntax =
      transfer_syntax.empty() ? EXS_Unknown : DcmXfer(transfer_syntax.c_str()).getXfer();
  // Transfer syntaxes that DCMTK does not know, such as HTJ2K, are encapsulated like any other compressed
  // one, so they can be parsed as JPEG 2000.
  if (syntax == EXS_Unknown && transfer_syntax.starts_with("1.2.840.10008.1.2.4.")) syntax = EXS_JPEG2000;
  if (result.good()) result = read_object(main, stream, syntax);
  if (transfer_syntax.empty()) transfer_syntax = DcmXfer(main.getOriginalXfer()).getXferID();
  // A parse error after complete pixel data is harmless if the file ends in zeros, as when it is padded to a
  // block.
  DcmElement* pixels = dataset.pixel_data();
  const bool has_pixels = pixels != nullptr && pixels->transferState() == ERW_ready;
  meta.transferEnd();
  main.transferEnd();
  if (result.bad() && !(has_pixels && is_all_there(*pixels) && ends_in_zero()))
    problem = fmt::format("the file is truncated or damaged ({})", result.text());
  if (stream.is_too_deep) problem = "its sequences are nested past the limit";
}

}  // namespace

Dataset::Dataset(const Source& source) {
  static const bool has_dictionary = load_dictionary();
  if (!has_dictionary) fail<ResourceError>("DCMTK found no dicom.dic; install it, or name it in DCMDICTPATH");
  if (source.archive.empty()) {
    DepthLimitedStream<DcmInputFileStream> stream(OFFilename(system_path(source.path).c_str()));
    parse(*this, stream, [&] {
      return std::ifstream(system_path(source.path), std::ios::binary).seekg(-1, std::ios::end).get() == 0;
    });
    return;
  }
  std::vector<std::uint8_t> bytes = read_member(source, SIZE_MAX);
  DepthLimitedStream<DcmInputBufferStream> stream;
  stream.setBuffer(bytes.data(), std::ssize(bytes));
  stream.setEos();
  parse(*this, stream, [&] { return bytes.back() == 0; });
}

DcmDataset* Dataset::whole() {
  if (!problem.empty()) throw InputError(problem);
  return &main;
}

DcmElement* Dataset::pixel_data() {
  for (const DcmTagKey& tag : {DCM_PixelData, DCM_FloatPixelData, DCM_DoubleFloatPixelData}) {
    if (DcmElement* found = Attributes(&main).element(tag)) return found;
  }
  return nullptr;
}

DcmElement* Attributes::element(const DcmTagKey& tag) const {
  DcmElement* found = nullptr;
  if (item_ != nullptr) item_->findAndGetElement(tag, found);
  return found;
}

DcmTagKey Attributes::locate(const PrivateTag& tag) const {
  // Blocks are reserved from the lowest on, though some are emptied later. Sixteen are more than any has.
  for (std::uint16_t block = 0x10; block < 0x20; ++block) {
    if (text({tag.group, block}) == tag.creator)
      return {tag.group, static_cast<std::uint16_t>(block << 8 | tag.element)};
  }
  return {};
}

std::string Attributes::text(const DcmTagKey& tag) const {
  OFString value;
  if (DcmElement* found = element(tag)) found->getOFStringArray(value);
  // The standard pads with a space, but many programs use a zero byte.
  std::string text(value.c_str(), value.size());
  std::erase(text, '\0');
  return text.erase(text.find_last_not_of(' ') + 1);
}

bool Attributes::lists(const DcmTagKey& tag, std::string_view value) const {
  return std::ranges::count(split_values(text(tag)), value) > 0;
}

std::vector<double> Attributes::numbers(const DcmTagKey& tag) const {
  std::vector<double> values;
  for (const std::string& part : split_values(text(tag))) {
    const std::optional<double> value = parse_number(part);
    if (!value) return {};
    values.push_back(*value);
  }
  return values;
}

std::vector<double> Attributes::exactly(std::size_t count, const DcmTagKey& tag) const {
  std::vector<double> values = numbers(tag);
  const bool is_huge = std::ranges::any_of(values, [](double value) { return std::abs(value) > 1e30; });
  if (is_huge || (values.size() != count && text(tag).find_first_not_of(" \\") != std::string::npos)) {
    fail<InputError>("its {} is not {} number{}", DcmTag(tag).getTagName(), count, count > 1 ? "s" : "");
  }
  return values;
}

double Attributes::number(const DcmTagKey& tag, double otherwise) const {
  const std::vector<double> values = numbers(tag);
  return values.empty() ? otherwise : values[0];
}

int Attributes::whole(const DcmTagKey& tag, int otherwise) const {
  return static_cast<int>(std::clamp(number(tag, otherwise), -2e9, 2e9));
}

std::vector<std::uint16_t> Attributes::words(const DcmTagKey& tag) const {
  DcmElement* found = element(tag);
  if (found == nullptr || !found->isLeaf() || found->getLengthField() == DCM_UndefinedLength) return {};
  std::vector<std::uint16_t> values(found->getLengthField() / 2);
  if (values.empty() || found->getPartialValue(values.data(), 0, 2 * values.size()).bad()) return {};
  return values;
}

std::vector<Attributes> Attributes::items(const DcmTagKey& sequence) const {
  DcmSequenceOfItems* found = nullptr;
  if (item_ == nullptr || item_->findAndGetSequence(sequence, found).bad() || found == nullptr) return {};
  std::vector<Attributes> all;
  for (DcmObject* next = nullptr; (next = found->nextInContainer(next)) != nullptr;)
    all.emplace_back(dynamic_cast<DcmItem*>(next));
  return all;
}

Attributes Attributes::first(const DcmTagKey& sequence) const {
  const std::vector<Attributes> all = items(sequence);
  return all.empty() ? Attributes() : all[0];
}

std::vector<FunctionalGroups> functional_groups(Attributes main) {
  std::vector<FunctionalGroups> groups;
  const Attributes shared = main.first(DCM_SharedFunctionalGroupsSequence);
  for (const Attributes& own : main.items(DCM_PerFrameFunctionalGroupsSequence))
    groups.push_back({own, shared, main});
  if (groups.empty()) groups.push_back({{}, shared, main});
  return groups;
}

std::string readable(Attributes main, std::string text) {
  const auto is_foreign = [](char c) { return c == '\x1B' || (c & 0x80) != 0; };
  if (std::ranges::any_of(text, is_foreign)) {
    const std::string named = main.text(DCM_SpecificCharacterSet);
    DcmSpecificCharacterSet converter;
    OFString converted;
    if (converter.selectCharacterSet(named.empty() ? "ISO_IR 100" : named.c_str()).good() &&
        converter.convertString(text.c_str(), text.size(), converted, "^=").good()) {
      text = converted.c_str();
    } else {
      std::ranges::replace_if(text, is_foreign, '?');
    }
  }
  return printable(std::move(text));
}

std::vector<std::string> split_values(const std::string& text, char separator) {
  std::vector<std::string> values;
  for (std::size_t start = 0; start < text.size(); start += values.back().size() + 1)
    values.push_back(text.substr(start, text.find(separator, start) - start));
  return values;
}

std::optional<double> parse_number(std::string text) {
  std::erase(text, ' ');
  std::ranges::replace(text, ',', '.');  // as some programs write under their locale
  const char* end = text.data() + text.size();
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value);
  return error == std::errc() && stop == end && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace pixmoor::dicom
