#include "core/error.hpp"
#include "core/installation.hpp"
#include "native/bindings.hpp"

NB_MODULE(_native, module) // NOLINT(performance-unnecessary-value-param): nanobind's signature
{
    using namespace wirespeed;
    using namespace wirespeed::python;

    nb::exception<Error> const error(module, "Error", PyExc_RuntimeError);
    nb::exception<InputError> const input_error(module, "InputError",
                                                nb::make_tuple(error, nb::handle(PyExc_ValueError)));
    // A message may quote a file's name or content, which need not be UTF-8.
    auto const translate = [](std::exception_ptr const& thrown, void* native) {
        try {
            std::rethrow_exception(thrown);
        } catch (Error const& caught) {
            char const* const type = dynamic_cast<InputError const*>(&caught) != nullptr ? "InputError" : "Error";
            nb::object const message = nb::bytes(caught.what()).attr("decode")("utf-8", "backslashreplace");
            PyErr_SetObject(nb::handle(static_cast<PyObject*>(native)).attr(type).ptr(), message.ptr());
        }
    };
    nb::register_exception_translator(translate, module.ptr());

    module.attr("version") = std::string(version());
    module.def("program_path", program_path);
    bind_chain(module);
    bind_files(module);
    bind_simulation(module);
    bind_monitoring(module);
}
