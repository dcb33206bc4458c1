// Runs one call from Python: chooses its device and stream, prepares its array arguments, and takes its
// locks.
#pragma once

#include "gil.h"
#include "operand.h"

namespace pixmoor::python {

/// The mutexes that guard an object which is not thread-safe, and the objects that it depends on.
using Mutexes = std::vector<std::shared_ptr<std::recursive_mutex>>;

inline Mutexes new_mutex() { return {std::make_shared<std::recursive_mutex>()}; }

/// A library object, together with the device that its methods run on and the mutexes that guard it.
template <class Handle>
struct Owned {
  Handle handle;
  Device device;
  Mutexes mutexes = new_mutex();
};

using Progress = Annotated<nb::detail::const_name("collections.abc.Callable[[str, float], object]")>;
/// An operator's return value: a new array, or the `out` array that the caller passed.
using Result = Annotated<nb::detail::const_name("pixmoor.DeviceArray")>;

class Call {
 public:
  /// If `device` or `stream` is None, it is inferred from the arguments that are added later.
  explicit Call(nb::handle device = nb::none(), nb::handle stream = nb::none());
  explicit Call(SharedQueue queue) : queue_(std::move(queue)) {}

  // Each argument must outlive the call.
  Call& add(Operand& operand);
  Call& add(const Array& array) { return prefer(array.device); }
  template <std::same_as<Progress> Callback>
  Call& add(const Callback& progress) {
    progress_ = progress;
    return *this;
  }
  Call& add(const Mutexes& mutexes) {
    for (const auto& mutex : mutexes) mutexes_.push_back(mutex.get());
    return *this;
  }
  template <class Handle>
  Call& add(const Owned<Handle>& owned) {
    return add(owned.mutexes).prefer(owned.device);
  }
  Call& prefer(const Device& device);

  /// Returns the queue that the call runs on. Add the arguments first, since they decide the device.
  const SharedQueue& queue();
  /// Chooses a queue other than this thread's default one, for an object that keeps the stream and may be
  /// passed to another thread.
  void use_dedicated_queue();

  /// Calls `body(stream)` without the GIL. The work is ordered after what is pending on the streams of other
  /// libraries' arrays, and those streams then wait for it.
  template <class Body>
  auto run(const Body& body) {
    prepare();
    const auto in_turn = [&] {
      const Locks locks(mutexes_);
      Stream& stream = begin();
      if constexpr (std::is_void_v<decltype(body(stream))>) {
        body(stream);
        end();
      } else {
        auto result = body(stream);
        end();
        return result;
      }
    };
    return without_gil(in_turn, progress_);
  }

  /// Returns the caller's `out` array if one was passed. Otherwise it wraps `array`, with the axes of the
  /// first argument if they fit.
  Result result(const DeviceArray& array);
  Result result(Array array);

 private:
  class Locks {
   public:
    explicit Locks(const std::vector<std::recursive_mutex*>& mutexes);

   private:
    std::vector<std::unique_lock<std::recursive_mutex>> locks_;
  };

  void prepare();
  Stream& begin();
  void end();

  std::optional<Device> device_;
  SharedQueue queue_;
  std::optional<std::uintptr_t> foreign_stream_;
  std::vector<StreamOrQueue> others_;
  std::vector<Operand*> operands_;
  std::vector<std::recursive_mutex*> mutexes_;
  nb::handle progress_;
};

namespace detail {

template <class Argument>
void add_to(Call& call, Argument& argument, const char* name) {
  if constexpr (std::is_base_of_v<Operand, Argument>) argument.set_name(name);
  if constexpr (requires { call.add(argument); }) {
    call.add(argument);
  } else if constexpr (requires { call.add(argument.front()); }) {
    for (auto& one : argument) add_to(call, one, name);
  }
}

template <class Body, std::size_t Count, class Return, class... Arguments>
auto adapt(Body body, const std::array<const char*, Count>& names,
           std::function<Return(Stream&, Arguments...)>* /*signature*/) {
  return [=](Arguments... arguments, const DeviceChoice& device, const StreamChoice& stream) {
    Call call(device, stream);
    // A method's `self` has no nb::arg annotation, so the index starts at -1 for methods.
    [[maybe_unused]] int index = static_cast<int>(Count) - static_cast<int>(sizeof...(Arguments));
    ((add_to(call, arguments, index >= 0 ? names[index] : "self"), ++index), ...);
    const auto run = [&] { return call.run([&](Stream& on) { return body(on, arguments...); }); };
    if constexpr (std::is_same_v<Return, DeviceArray> || std::is_same_v<Return, Array>) {
      return call.result(run());
    } else {
      return run();
    }
  };
}

template <class Extra>
auto name_in(const Extra& extra) {
  if constexpr (requires { extra.name_; }) {
    return std::tuple(extra.name_);
  } else {
    return std::tuple();
  }
}

}  // namespace detail

/// Binds `body(stream, arguments...)` as a function or a method with the further keywords `device` and
/// `stream`. It runs without the GIL. The annotations name each argument, and include `nb::kw_only()`.
template <class Scope, class Body, class... Extra>
void def_operator(Scope& scope, const char* name, Body body, const Extra&... extra) {
  const auto names =
      std::apply([](auto... each) { return std::array<const char*, sizeof...(each)>{each...}; },
                 std::tuple_cat(detail::name_in(extra)...));
  scope.def(name, detail::adapt(body, names, static_cast<decltype(std::function(body))*>(nullptr)), extra...,
            "device"_a = nb::none(), "stream"_a = nb::none());
}

}  // namespace pixmoor::python
