#include "backends/visible_cards.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <set>
#include <sstream>

#include "base/shared_library.h"
#include "platform/amd_cards.h"
#include "platform/variables.h"

namespace pixmoor::backend {
namespace {

using Cards = std::vector<Card>;

// Lists the cards that CUDA shows. Only its driver knows their order, which is by speed. The functions are
// declared here because a build may lack cuda.h.
std::optional<Cards> ask_cuda_driver() try {
  int (*start)(unsigned) = nullptr;
  int (*count_devices)(int*) = nullptr;
  int (*get_device)(int*, int) = nullptr;
  int (*get_uuid)(std::uint8_t*, int) = nullptr;
  const SharedLibrary library("cuda", 1, "");
  library.load(start, "cuInit");
  library.load(count_devices, "cuDeviceGetCount");
  library.load(get_device, "cuDeviceGet");
  library.load(get_uuid, "cuDeviceGetUuid_v2");  // v2 tells a MIG instance from its whole card
  constexpr int no_device = 100;
  constexpr int invalid_device = 101;
  const int status = start(0);
  if (status == no_device || status == invalid_device) return Cards();
  int count = 0;
  if (status != 0 || count_devices(&count) != 0) return std::nullopt;
  Cards cards;
  for (int i = 0, device = 0; i < count; ++i) {
    std::array<std::uint8_t, 16> uuid{};
    if (get_device(&device, i) != 0 || get_uuid(uuid.data(), device) != 0) return std::nullopt;
    cards.push_back({.vendor = nvidia_vendor, .uuid = nvidia_uuid(uuid)});
  }
  return cards;
} catch (const DeviceError&) {
  return std::nullopt;
}

Cards ask_rocm_driver() {
  Cards cards;
  for (const auto& [domain, location, id] : platform::amd_cards())
    cards.push_back({amd_vendor, domain, location, id != 0 ? fmt::format("GPU-{:016x}", id) : ""});
  return cards;
}

/// Compares two cards by UUID or by PCI address. Returns nothing if neither is known for both.
std::optional<bool> is_same(const Card& a, const Card& b) {
  if (!a.uuid.empty() && !b.uuid.empty()) return a.uuid == b.uuid;
  if (a.pci_location < 0 || b.pci_location < 0) return std::nullopt;
  return a.pci_location == b.pci_location &&
         (a.pci_domain == b.pci_domain || std::min(a.pci_domain, b.pci_domain) < 0);
}

/// Lists a vendor's cards in PCI bus order. A card that two drivers report is listed once.
Cards cards_of(std::uint32_t vendor, std::span<const Card> all) {
  Cards cards;
  for (const Card& card : all) {
    const auto is_known = [&](const Card& other) { return is_same(card, other) == true; };
    if (card.vendor == vendor && std::ranges::none_of(cards, is_known)) cards.push_back(card);
  }
  std::ranges::stable_sort(cards, {},
                           [](const Card& card) { return std::pair(card.pci_domain, card.pci_location); });
  return cards;
}

/// Finds the card that an entry names, by its index or by a unique prefix of its UUID. Null if there is none.
const Card* card_named(std::string_view entry, const Cards& cards) {
  if (entry.starts_with("GPU-")) {
    const auto is_named = [&](const Card& card) {
      return std::ranges::equal(
          entry, card.uuid.substr(0, entry.size()),
          [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); });
    };
    return std::ranges::count_if(cards, is_named) == 1 ? &*std::ranges::find_if(cards, is_named) : nullptr;
  }
  std::size_t index = cards.size();
  std::from_chars(std::to_address(entry.begin()), std::to_address(entry.end()), index);
  return index < cards.size() ? &cards[index] : nullptr;
}

/// As in the vendors' own runtimes, a list ends at its first entry that names no card, such as -1.
Cards picked_by(const std::optional<std::string>& list, const Cards& cards) {
  if (!list) return cards;
  Cards picked;
  std::set<const Card*> seen;
  std::istringstream entries(*list);
  for (std::string entry; std::getline(entries >> std::ws, entry, ',');) {
    const Card* card = card_named(entry.substr(0, entry.find(' ')), cards);
    if (card == nullptr) break;
    if (seen.insert(card).second) picked.push_back(*card);
  }
  return picked;
}

struct Shown {
  Cards cards;
  std::string variables;  ///< The settings that chose the cards, for messages. Empty if none is set.
};

std::string setting(std::string_view prefix, const std::optional<std::string>& list) {
  return list ? fmt::format("{}_VISIBLE_DEVICES='{}'", prefix, *list) : "";
}

Shown shown_of(std::uint32_t vendor, const Cards& own, const Visibility& visibility) {
  if (vendor == nvidia_vendor) {
    if (!visibility.cuda) return {};
    // Starting the driver is slow, and an empty list needs no driver.
    const std::optional<Cards> told = visibility.cuda->empty() ? std::nullopt : visibility.shown_by_cuda();
    return {told.value_or(picked_by(visibility.cuda, own)), setting("CUDA", visibility.cuda)};
  }
  // HIP numbers the cards that ROCr leaves it, and reads CUDA's variable if it has none of its own.
  const std::optional<std::string>& hip = visibility.hip ? visibility.hip : visibility.cuda;
  if (!hip && !visibility.rocr) return {};
  const Cards known = visibility.known_to_rocm();
  return {picked_by(hip, picked_by(visibility.rocr, known.empty() ? own : known)),
          setting("ROCR", visibility.rocr) + (hip && visibility.rocr ? " or " : "") +
              setting(visibility.hip ? "HIP" : "CUDA", hip)};
}

void apply_to_vendor(std::uint32_t vendor, std::span<const Card> cards, const Visibility& visibility,
                     std::vector<ListedCard>& listed) {
  const Cards own = cards_of(vendor, cards);
  const Shown shown = own.empty() ? Shown() : shown_of(vendor, own, visibility);
  if (shown.variables.empty()) return;
  // A card that cannot be told from the others is safe to use only if none of them is hidden.
  const bool are_all_shown = shown.cards.size() >= own.size();
  const auto rank_of = [&](std::size_t index) {
    const auto is_it = [&](const Card& card) { return is_same(card, cards[index]).value_or(are_all_shown); };
    return std::ranges::find_if(shown.cards, is_it) - shown.cards.begin();
  };
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < cards.size(); ++i) {
    if (cards[i].vendor != vendor) continue;
    if (rank_of(i) < std::ssize(shown.cards)) {
      places.push_back(i);
    } else {
      listed[i].hidden = fmt::format("it is hidden by {}; change or unset that to use it", shown.variables);
    }
  }
  std::vector<std::size_t> ranked = places;
  std::ranges::stable_sort(ranked, {}, rank_of);
  for (std::size_t i = 0; i < places.size(); ++i) listed[places[i]].index = ranked[i];
}

}  // namespace

std::string nvidia_uuid(std::span<const std::uint8_t, 16> bytes) {
  std::string text = "GPU";
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", bytes[i]);
  }
  return text;
}

Visibility Visibility::current() {
  // Empty is not the same as unset: it hides every card.
  using platform::variable;
  return {variable("CUDA_VISIBLE_DEVICES"), variable("HIP_VISIBLE_DEVICES"), variable("ROCR_VISIBLE_DEVICES"),
          ask_cuda_driver, ask_rocm_driver};
}

std::vector<ListedCard> apply_visibility(std::span<const Card> cards, const Visibility& visibility) {
  std::vector<ListedCard> listed;
  for (std::size_t i = 0; i < cards.size(); ++i) listed.push_back({i, ""});
  for (const std::uint32_t vendor : {nvidia_vendor, amd_vendor})
    apply_to_vendor(vendor, cards, visibility, listed);
  std::ranges::stable_sort(listed, {}, [&](const ListedCard& one) {
    return std::pair(cards[one.index].vendor == 0, !one.hidden.empty());
  });
  return listed;
}

}  // namespace pixmoor::backend
