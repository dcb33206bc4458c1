#include "records.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace pixmoor::python {
namespace {

nb::dict fields_of(nb::handle record) {
  nb::dict fields;
  for (const nb::handle name : record.type().attr("__match_args__")) fields[name] = record.attr(name);
  return fields;
}

nb::object replaced(nb::handle record, const nb::kwargs& changes) {
  nb::dict fields = fields_of(record);
  fields.update(changes);
  return record.type()(**fields);
}

bool are_equal(nb::handle record, nb::handle other) {
  if (!other.type().is(record.type())) return false;
  return std::ranges::all_of(
      nb::cast<std::vector<nb::str>>(record.type().attr("__match_args__")), [&](const nb::str& name) {
        const nb::object value = record.attr(name);
        if (!nb::hasattr(value, "shape")) return value.equal(other.attr(name));
        return nb::cast<bool>(nb::module_::import_("numpy").attr("array_equal")(value, other.attr(name)));
      });
}

std::string brief(nb::handle value) {
  constexpr std::size_t longest_list = 9;
  if (nb::hasattr(value, "shape")) {
    const bool is_small = nb::cast<std::size_t>(value.attr("size")) <= longest_list;
    return is_small ? nb::repr(value.attr("tolist")()).c_str()
                    : fmt::format("<array of {}>", nb::repr(value.attr("shape")).c_str());
  }
  if ((nb::isinstance<nb::list>(value) || nb::isinstance<nb::bytes>(value)) && nb::len(value) > longest_list)
    return fmt::format("<{} items>", nb::len(value));
  return nb::repr(value).c_str();
}

std::string describe(nb::handle record) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : fields_of(record))
    parts.push_back(fmt::format("{}={}", nb::str(name).c_str(), brief(value)));
  return fmt::format("{}({})", nb::str(record.type().attr("__name__")).c_str(), fmt::join(parts, ", "));
}

}  // namespace

void finish_record(nb::handle type, nb::tuple names) {
  const auto method = [&](const char* name, auto function, const auto&... extra) {
    nb::cpp_function_def(function, nb::scope(type), nb::name(name), nb::is_method(), extra...);
  };
  type.attr("__match_args__") = std::move(names);
  method("replace", replaced, nb::sig("def replace(self, **changes: object) -> typing_extensions.Self"),
         "A copy with other values in those fields.");
  method("__eq__", are_equal, "other"_a.none());
  type.attr("__hash__") = nb::none();
  method("__repr__", describe);
  method("__reduce__", [](nb::handle self) {
    return Anything(nb::make_tuple(self.type(), nb::tuple(fields_of(self).values())));
  });
}

}  // namespace pixmoor::python
