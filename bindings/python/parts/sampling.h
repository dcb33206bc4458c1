// The keywords that all warping operators share.
#pragma once

#include "base/fail.h"
#include "call.h"

namespace pixmoor::python {

using Fill = std::variant<float, std::vector<float>>;

inline Sampling sampling_of(Interpolation interpolation, Border border, const Fill& fill) {
  Sampling sampling{interpolation, border};
  if (const float* all = std::get_if<float>(&fill)) {
    sampling.fill.fill(*all);
  } else {
    const auto& each = std::get<std::vector<float>>(fill);
    if (each.size() > sampling.fill.size())
      fail<InputError>("fill has {} channels; expected at most 4", each.size());
    std::ranges::copy(each, sampling.fill.begin());
  }
  return sampling;
}

/// Binds a warping operator, and appends the keyword arguments for interpolation and borders.
template <class Body, class... Names>
void def_sampler(nb::module_& module, const char* name, Body body, const char* doc, const Names&... names) {
  def_operator(module, name, body, names..., nb::kw_only(), "interpolation"_a = Interpolation::linear,
               "border"_a = Border::constant, "fill"_a = 0.0, "out"_a = nb::none(), doc);
}

}  // namespace pixmoor::python
