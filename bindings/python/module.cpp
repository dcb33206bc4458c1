#include "cli/command_line.h"
#include "gil.h"
#include "parts.h"
#include "queue.h"

namespace pixmoor::python {
namespace {

// A warnings filter may turn a warning into an exception. That is dropped, so as not to hide the call's
// error.
void issue_warnings_of_failed_call() try {
  issue_warnings();
} catch (const nb::python_error&) {  // NOLINT(bugprone-empty-catch)
}

template <class Exception>
nb::handle bind_error(nb::module_& module, const char* name, nb::handle bases, const char* doc) {
  const std::string path = std::string("pixmoor.") + name;
  PyObject* type = PyErr_NewExceptionWithDoc(path.c_str(), doc, bases.ptr(), nullptr);
  if (type == nullptr) throw nb::python_error();
  module.attr(name) = nb::handle(type);
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* raised) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Exception& error) {
          issue_warnings_of_failed_call();
          PyErr_SetObject(static_cast<PyObject*>(raised), nb::steal(text_to_python(error.what())).ptr());
        }
      },
      type);
  return type;
}

void bind_errors(nb::module_& module) {
  const nb::handle base =
      bind_error<Error>(module, "Error", PyExc_Exception, "The base of pixmoor's errors.");
  bind_error<InputError>(module, "InputError", nb::make_tuple(base, nb::handle(PyExc_ValueError)),
                         "A bad argument or a bad file.");
  bind_error<NoAnswerError>(module, "NoAnswerError", base,
                            "The input is fine but has no answer, such as photos that do not overlap.");
  bind_error<DeviceError>(module, "DeviceError", base, "A device is absent, lacks a feature or has failed.");
  bind_error<ResourceError>(module, "ResourceError", base,
                            "Memory or disk space ran out, or a job is too large.");
  bind_error<MemoryError>(module, "MemoryFault", base, "Guarded memory found a fault.");
}

}  // namespace
}  // namespace pixmoor::python

NB_MODULE(_core, module) {
  using namespace pixmoor::python;
  // Leak warnings would be false alarms, since a thread or another library may hold objects past exit.
  nb::set_leak_warnings(false);
  watch_interpreter_exit();
  // The module takes the package's name while the bindings are defined, so that messages, pickles and stubs
  // say `pixmoor` and not `pixmoor._core`.
  const nb::object own_name = module.attr("__name__");
  module.attr("__name__") = "pixmoor";
  for (const auto bind :
       {bind_errors,   bind_warnings,      bind_devices,       bind_arrays,   bind_graphs,
        bind_files,    bind_operators,     bind_filters,       bind_networks, bind_features,
        bind_flow,     bind_stage_options, bind_stage_results, bind_projects, bind_stitching,
        bind_frames,   bind_video,         bind_video_io,      bind_volumes,  bind_views,
        bind_dicom,    bind_elastography,  bind_network_stage, bind_drawing,  bind_detectors,
        bind_two_view, bind_inspection}) {
    bind(module);
  }
  module.attr("__name__") = own_name;
  module.def("_run_command", pixmoor::cli::run);
  module.def("_next_device", next_automatic_device);
  module.attr("__version__") = PIXMOOR_VERSION;
}
