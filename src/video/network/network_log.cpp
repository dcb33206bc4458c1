#include <fmt/format.h>

#include <cerrno>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "base/fail.h"
#include "base/file.h"
#include "pixmoor/network_stage.h"

namespace pixmoor {
namespace {

constexpr int version = 1;

// An output may have millions of numbers, so the text is written directly and not by way of a tree.
template <class Number>
void append_number(std::string& text, Number number) {
  if (std::isfinite(number)) {
    fmt::format_to(std::back_inserter(text), "{}", number);
  } else {
    text += "null";
  }
}

template <class Number>
void append_list(std::string& text, const std::vector<Number>& numbers) {
  text += '[';
  for (const Number number : numbers) {
    if (text.back() != '[') text += ',';
    append_number(text, number);
  }
  text += ']';
}

std::string line_of(const NetworkResult& result) {
  std::string text =
      fmt::format(R"({{"format":"pixmoor-network","version":{},"frame":{},"time":)", version, result.frame);
  append_number(text, result.time);
  const Letterbox& box = result.letterbox;
  text += fmt::format(R"(,"letterbox":{{"x":{},"y":{},"width":{},"height":{},"scale_x":{},"scale_y":{}}})",
                      box.x, box.y, box.width, box.height, box.scale_x, box.scale_y);
  text += R"(,"outputs":{)";
  for (const NetworkOutput& output : result.outputs) {
    if (text.back() != '{') text += ',';
    text += nlohmann::json(output.name).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    text += R"(:{"shape":)";
    append_list(text, output.shape);
    text += R"(,"values":)";
    std::visit([&](const auto& values) { append_list(text, values); }, output.values);
    text += '}';
  }
  text += "}}\n";
  return text;
}

}  // namespace

struct NetworkLog::State {
  std::filesystem::path path;
  std::optional<OutputFile> file;  // empty for standard output
  bool is_finished = false;
};

NetworkLog::NetworkLog(const std::filesystem::path& path) : state_(std::make_shared<State>()) {
  state_->path = path;
  if (!names_standard_output(path.string())) state_->file.emplace(path, OutputFile::Remains::partial_file);
}

void NetworkLog::write(const NetworkResult& result) const {
  if (state_->is_finished) fail<InputError>("{}: the log is finished", state_->path.string());
  const std::string line = line_of(result);
  std::FILE* file = state_->file ? state_->file->handle() : stdout;
  if (std::fwrite(line.data(), 1, line.size(), file) == line.size() && std::fflush(file) == 0) return;
  if (state_->file) state_->file->fail(errno);
  fail<InputError>("standard output: {}", std::strerror(errno));
}

void NetworkLog::finish() const {
  if (!std::exchange(state_->is_finished, true) && state_->file) state_->file->commit();
}

}  // namespace pixmoor
