#include "backends/vulkan/spirv_edits.h"

#include <cstddef>
#include <cstring>
#include <span>

namespace pixmoor::backend::vulkan {
namespace {

constexpr std::size_t header_words = 5;
constexpr std::uint32_t op_undef = 1;
constexpr std::uint32_t op_extension = 10;
constexpr std::uint32_t op_capability = 17;
constexpr std::uint32_t op_unsigned_dot = 4451;
constexpr std::uint32_t capability_packed_bytes = 6018;
constexpr std::uint32_t capability_dot_product = 6019;

// An instruction's first word has its length in the high half, and its opcode in the low one.
std::uint32_t opcode_of(std::span<const std::uint32_t> instruction) { return instruction[0] & 0xFFFFU; }

bool declares_dot_products(std::span<const std::uint32_t> instruction) {
  if (opcode_of(instruction) == op_capability)
    return instruction[1] == capability_packed_bytes || instruction[1] == capability_dot_product;
  return opcode_of(instruction) == op_extension &&
         std::string_view(reinterpret_cast<const char*>(&instruction[1])) == "SPV_KHR_integer_dot_product";
}

}  // namespace

std::vector<std::uint32_t> without_dot_products(std::string_view spirv) {
  std::vector<std::uint32_t> words(spirv.size() / sizeof(std::uint32_t));
  std::memcpy(words.data(), spirv.data(), spirv.size());
  std::vector<std::uint32_t> kept(words.begin(), words.begin() + header_words);
  for (std::size_t at = header_words; at < words.size(); at += words[at] >> 16) {
    const auto instruction = std::span(words).subspan(at, words[at] >> 16);
    if (opcode_of(instruction) == op_unsigned_dot) {
      kept.insert(kept.end(), {3U << 16 | op_undef, instruction[1], instruction[2]});  // its type and its id
    } else if (!declares_dot_products(instruction)) {
      kept.insert(kept.end(), instruction.begin(), instruction.end());
    }
  }
  return kept;
}

}  // namespace pixmoor::backend::vulkan
