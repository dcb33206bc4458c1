#include "base/fail.h"
#include "call.h"
#include "parts.h"

namespace pixmoor::python {
namespace {

/// The x and y in the first picture, and in the second.
using MatchRows = std::vector<std::array<double, 4>>;
using FlowArrays = std::pair<Array, Array>;

std::vector<Correspondence> correspondences_of(const MatchRows& rows) {
  std::vector<Correspondence> matches;
  for (const auto& [ax, ay, bx, by] : rows) matches.push_back({{ax, ay}, {bx, by}});
  return matches;
}

FlowArrays arrays_of(const Flow& flow, const Device& device) {
  return {Array(flow.vectors, device), Array(flow.confidence, device)};
}

std::vector<FlowArrays> find_flows(Stream& on, std::vector<In>& firsts, std::vector<In>& seconds,
                                   std::vector<In>& first_masks, std::vector<In>& second_masks,
                                   const std::vector<MatchRows>& matches, int finest_level, double smoothness,
                                   bool checks_backward) {
  const auto is_whole = [&](const auto& list) { return list.empty() || list.size() == firsts.size(); };
  if (seconds.size() != firsts.size() || !is_whole(first_masks) || !is_whole(second_masks) ||
      !is_whole(matches))
    fail<InputError>("each list must have one entry for each of the {} pairs", firsts.size());
  std::vector<FlowPair> pairs;
  for (std::size_t i = 0; i < firsts.size(); ++i) {
    pairs.push_back({firsts[i].on(on), seconds[i].on(on),
                     first_masks.empty() ? DeviceArray() : first_masks[i].on(on),
                     second_masks.empty() ? DeviceArray() : second_masks[i].on(on),
                     correspondences_of(matches.empty() ? MatchRows() : matches[i])});
  }
  std::vector<FlowArrays> results;
  for (const Flow& flow : optical_flow(on, pairs, {finest_level, smoothness, checks_backward}))
    results.push_back(arrays_of(flow, on.device()));
  return results;
}

}  // namespace

void bind_flow(nb::module_& module) {
  const FlowOptions usual;
  def_operator(
      module, "optical_flow",
      [](Stream& on, In& first, In& second, In& first_mask, In& second_mask, const MatchRows& matches,
         int finest_level, double smoothness, bool checks_backward) {
        const FlowPair pair{first.on(on), second.on(on), first_mask.on(on), second_mask.on(on),
                            correspondences_of(matches)};
        return arrays_of(optical_flow(on, pair, {finest_level, smoothness, checks_backward}), on.device());
      },
      "first"_a, "second"_a, nb::kw_only(), "first_mask"_a = nb::none(), "second_mask"_a = nb::none(),
      "matches"_a = nb::tuple(), "finest_level"_a = usual.finest_level, "smoothness"_a = usual.smoothness,
      "checks_backward"_a = usual.checks_backward,
      "Where each pixel of `first` has gone in `second`, as (height, width, 2), and a confidence from 0 to "
      "1. "
      "`matches` are rows of x and y in the first, and x and y in the second.");
  def_operator(module, "optical_flows", find_flows, "firsts"_a, "seconds"_a, nb::kw_only(),
               "first_masks"_a = nb::tuple(), "second_masks"_a = nb::tuple(), "matches"_a = nb::tuple(),
               "finest_level"_a = usual.finest_level, "smoothness"_a = usual.smoothness,
               "checks_backward"_a = usual.checks_backward,
               "The same as optical_flow for lists, in one batch.");
}

}  // namespace pixmoor::python
