// Binds plain structs as immutable Python values, like frozen data classes.
#pragma once

#include "casters.h"

namespace pixmoor::python {

/// Describes one member of a record. `As` is the type that Python sees, if that differs from the member's.
template <class As, class Owner, class Member>
struct Field {
  using Type = As;
  const char* name;
  Member Owner::* member;
  const char* doc;
};

template <class As = void, class Owner, class Member>
auto field(const char* name, Member Owner::* member, const char* doc = "") {
  return Field<std::conditional_t<std::is_void_v<As>, Member, As>, Owner, Member>{name, member, doc};
}

/// Adds `replace`, `==`, `repr` and pickling, all through the fields' names.
void finish_record(nb::handle type, nb::tuple names);

namespace detail {

template <class Record, class As, class Owner, class Member>
auto default_of(const Field<As, Owner, Member>& field) {
  const Record record{};
  if constexpr (std::is_same_v<Member, Image> || requires { Member().cells; }) {
    return nb::arg(field.name) = nb::none();
  } else if constexpr (std::is_same_v<As, Matrix<3>> || std::is_same_v<As, Matrix<2>>) {
    return nb::arg(field.name) = record.*field.member;  // A list as the default avoids importing NumPy.
  } else {
    return nb::arg(field.name) = As{record.*field.member};
  }
}

}  // namespace detail

template <class Record, class Class, class... Fields>
void def_fields(Class& type, const Fields&... fields) {
  (type.def_prop_ro(
       fields.name,
       [member = fields.member](const Record& self) { return typename Fields::Type{self.*member}; },
       fields.doc),
   ...);
}

/// Binds a record. Its constructor takes each field by position or by keyword, with the struct's default.
template <class Record, class... Fields>
nb::class_<Record> def_record(nb::handle scope, const char* name, const char* doc, const Fields&... fields) {
  nb::class_<Record> type(scope, name, doc);
  type.def(
      "__init__",
      [members = std::tuple(fields.member...)](Record* self, typename Fields::Type... values) {
        Record record{};
        std::apply([&](auto... member) { ((record.*member = std::move(values)), ...); }, members);
        new (self) Record(std::move(record));
      },
      detail::default_of<Record>(fields)...);
  def_fields<Record>(type, fields...);
  finish_record(type, nb::make_tuple(fields.name...));
  return type;
}

}  // namespace pixmoor::python
