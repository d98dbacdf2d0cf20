#include "network/onnx/session.hpp"

#include "core/check.hpp"
#include "core/text.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <functional>
#include <numeric>

namespace wirespeed::onnx_file {
namespace {

/// Places in the library's table of functions, which only ever grows. Its wheel has no header.
enum class Ort : int {
    get_error_message = 2,
    create_env = 3,
    disable_telemetry_events = 6,
    create_session = 7,
    run = 9,
    create_session_options = 10,
    set_intra_op_num_threads = 24,
    create_tensor_with_data = 49,
    get_tensor_mutable_data = 51,
    get_tensor_element_type = 60,
    get_dimensions_count = 61,
    get_dimensions = 62,
    get_tensor_type_and_shape = 65,
    create_cpu_memory_info = 69,
    release_env = 92,
    release_status = 93,
    release_memory_info = 94,
    release_session = 95,
    release_value = 96,
    release_type_and_shape = 99,
    release_session_options = 100,
    add_session_config_entry = 130,
};

constexpr std::uint32_t ort_interface = 11; // of release 1.11
constexpr int ort_float = 1;
constexpr int ort_log_fatal = 4; // it reports the rest to us

struct OrtBase {
    void* const* (*functions)(std::uint32_t version);
    char const* (*release)();
};

OrtBase const& ort_base()
{
    static OrtBase const* const base = [] {
        char const* const given = std::getenv("WIRESPEED_ONNXRUNTIME");
        void* const library = dlopen(given != nullptr ? given : "libonnxruntime.so.1", RTLD_NOW | RTLD_LOCAL);
        void* const entry = library != nullptr ? dlsym(library, "OrtGetApiBase") : nullptr;
        if (entry == nullptr) {
            refuse("its library cannot be loaded ({}); set WIRESPEED_ONNXRUNTIME to the path of libonnxruntime.so",
                   dlerror());
        }
        OrtBase const* const found = reinterpret_cast<OrtBase const* (*)()>(entry)();
        require(found->functions(ort_interface) != nullptr, "a release before 1.11");
        return found;
    }();
    return *base;
}

template <class Result, class... Arguments>
Result ort_call(Ort function, Arguments... arguments)
{
    return reinterpret_cast<Result (*)(Arguments...)>(ort_base().functions(ort_interface)[static_cast<int>(function)])(
        arguments...);
}

std::shared_ptr<void> ort_owned(void* handle, Ort release)
{
    return {handle, [release](void* owned) { ort_call<void>(release, owned); }};
}

void ort_check(Ort function, auto... arguments)
{
    if (auto* const failure = ort_call<void*>(function, arguments...)) {
        std::shared_ptr<void> const status = ort_owned(failure, Ort::release_status);
        refuse("{}", printable(ort_call<char const*>(Ort::get_error_message, failure)));
    }
}

/// For a function whose last argument receives a new object.
std::shared_ptr<void> ort_make(Ort function, Ort release, auto... arguments)
{
    void* made = nullptr;
    ort_check(function, arguments..., &made);
    return ort_owned(made, release);
}

} // namespace

Session::Session(std::filesystem::path const& model, int threads)
    : environment_(ort_make(Ort::create_env, Ort::release_env, ort_log_fatal, "wirespeed")),
      memory_(ort_make(Ort::create_cpu_memory_info, Ort::release_memory_info, 0, 0))
{
    ort_check(Ort::disable_telemetry_events, environment_.get());
    std::shared_ptr<void> const options = ort_make(Ort::create_session_options, Ort::release_session_options);
    ort_check(Ort::set_intra_op_num_threads, options.get(), threads);
    // Or its threads would keep the cores from our own between two images.
    ort_check(Ort::add_session_config_entry, options.get(), "session.intra_op.allow_spinning", "0");
    session_ = ort_make(Ort::create_session, Ort::release_session, environment_.get(), model.c_str(), options.get());
}

std::string Session::version()
{
    return ort_base().release();
}

Session::Array Session::run(std::string const& input_name, Array& input, std::string const& output_name) const
{
    std::shared_ptr<void> const given =
        ort_make(Ort::create_tensor_with_data, Ort::release_value, memory_.get(), input.values.data(),
                 input.values.size() * sizeof(float), input.shape.data(), input.shape.size(), ort_float);
    char const* const from = input_name.c_str();
    char const* const to = output_name.c_str();
    void* const value = given.get();
    std::size_t const one = 1;
    std::shared_ptr<void> const made = ort_make(Ort::run, Ort::release_value, session_.get(),
                                                static_cast<void*>(nullptr), &from, &value, one, &to, one);

    std::shared_ptr<void> const form =
        ort_make(Ort::get_tensor_type_and_shape, Ort::release_type_and_shape, made.get());
    int type = 0;
    ort_check(Ort::get_tensor_element_type, form.get(), &type);
    require(type == ort_float, "an output of other than 32-bit floats");
    std::size_t rank = 0;
    ort_check(Ort::get_dimensions_count, form.get(), &rank);
    Array output{std::vector<std::int64_t>(rank)};
    ort_check(Ort::get_dimensions, form.get(), output.shape.data(), rank);
    float* values = nullptr;
    ort_check(Ort::get_tensor_mutable_data, made.get(), &values);
    output.values.assign(
        values, values + std::reduce(output.shape.begin(), output.shape.end(), std::int64_t{1}, std::multiplies()));
    return output;
}

} // namespace wirespeed::onnx_file
