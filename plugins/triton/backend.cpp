// A back end for NVIDIA's Triton server. Each model has one Processor, which all its instances share.

#include "core/check.hpp"
#include "core/log.hpp"
#include "core/owner.hpp"
#include "core/text.hpp"
#include "engine/options_json.hpp"
#include "engine/provenance.hpp"
#include "io/settings.hpp"
#include "runtime/triton/messages.hpp"
#include "triton.hpp"

#include <algorithm>
#include <chrono>

namespace wirespeed::triton {
namespace {

using OwnedError = Owner<api::Error*, api::TRITONSERVER_ErrorDelete>;

void check(api::Error* result)
{
    if (OwnedError const error{result}) {
        fail("{}", TRITONSERVER_ErrorMessage(error.get()));
    }
}

/// Null if `work()` throws nothing.
api::Error* error_of(auto const& work) noexcept
{
    auto const refusal = [](std::string_view prefix, std::exception const& error) {
        return TRITONSERVER_ErrorNew(api::ErrorCode::invalid_argument,
                                     fmt::format("{}{}", prefix, printable(error.what())).c_str());
    };
    try {
        work();
        return nullptr;
    } catch (SetupError const& error) {
        return refusal(bad_setup_prefix, error);
    } catch (InputError const& error) {
        return refusal(bad_input_prefix, error);
    } catch (std::exception const& error) {
        return TRITONSERVER_ErrorNew(api::ErrorCode::internal, error.what());
    }
}

void log_warning(std::string_view message)
{
    OwnedError const ignored(
        TRITONSERVER_LogMessage(api::LogLevel::warning, "wirespeed", 0, std::string(message).c_str()));
}

/// On the clock of Triton's statistics.
std::uint64_t now_ns()
{
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Setting parameters_of(api::Model* model)
{
    api::Message* made = nullptr;
    check(TRITONBACKEND_ModelConfig(model, 1, &made));
    Owner<api::Message*, api::TRITONSERVER_MessageDelete> const message(made);
    char const* text = nullptr;
    std::size_t size = 0;
    check(TRITONSERVER_MessageSerializeToJson(made, &text, &size));
    return Setting::from_json({text, size})["parameters"].allow({"options", "most_samples"});
}

Bytes piece_of(api::Input* input, std::uint32_t index)
{
    void const* data = nullptr;
    std::uint64_t bytes = 0;
    auto memory = api::MemoryType::cpu;
    std::int64_t card = 0;
    check(TRITONBACKEND_InputBuffer(input, index, &data, &bytes, &memory, &card));
    require(memory != api::MemoryType::gpu, "an input in a card's memory");
    return {static_cast<std::byte const*>(data), bytes};
}

void add_output(api::Response* response, char const* name, Tensor const& tensor)
{
    api::Output* output = nullptr;
    check(TRITONBACKEND_ResponseOutput(response, &output, name, api::TRITONSERVER_StringToDataType(tensor.type.c_str()),
                                       tensor.shape.data(), static_cast<std::uint32_t>(tensor.shape.size())));
    void* data = nullptr;
    auto memory = api::MemoryType::cpu;
    std::int64_t card = 0;
    check(TRITONBACKEND_OutputBuffer(output, &data, tensor.bytes.size(), &memory, &card));
    require(memory != api::MemoryType::gpu, "an output in a card's memory");
    std::ranges::copy(tensor.bytes, static_cast<std::byte*>(data));
}

class Service {
  public:
    explicit Service(Setting const& parameters)
        : most_samples_(static_cast<std::int64_t>(in_context(
              "most_samples",
              [&] { return Setting::from_json(parameters["most_samples"]["string_value"].text()).number(1, 1e15); }))),
          processor_(parse_options(parameters["options"]["string_value"].text()))
    {
    }

    /// Answers a request, if only with an error, and releases it.
    void serve(api::Instance* instance, api::Request* request) noexcept
    {
        std::uint64_t const start_ns = now_ns();
        api::Response* response = nullptr;
        OwnedError const error(error_of([&] {
            check(TRITONBACKEND_ResponseNew(&response, request));
            answer(request, response);
        }));
        std::uint64_t const end_ns = now_ns();
        OwnedError const uncounted(
            TRITONBACKEND_ModelInstanceReportStatistics(instance, request, !error, start_ns, start_ns, end_ns, end_ns));
        OwnedError const unsent(
            response != nullptr ? TRITONBACKEND_ResponseSend(response, api::final_response, error.get()) : nullptr);
        OwnedError const unreleased(TRITONBACKEND_RequestRelease(request, api::release_all));
    }

  private:
    void answer(api::Request* request, api::Response* response)
    {
        Tensors const inputs = inputs_of(request);
        auto const [info, adc, anode, settings] = decode_request(inputs, most_samples_);
        if (!settings.empty()) {
            check_settings(nlohmann::json::parse(settings));
        }
        ChargeFrame frame;
        if (adc) {
            frame = adc->packed ? processor_.process_anode(info, *adc->packed, anode)
                                : processor_.process_anode(info, adc->samples, anode);
        }
        Tensors const outputs = encode(frame, adc ? "" : provenance_);

        std::uint32_t count = 0;
        check(TRITONBACKEND_RequestOutputCount(request, &count));
        for (std::uint32_t index = 0; index < count; ++index) {
            char const* name = nullptr;
            check(TRITONBACKEND_RequestOutputName(request, index, &name));
            add_output(response, name, outputs.at(name));
        }
    }

    void check_settings(nlohmann::json const& wanted) const
    {
        for (auto const& [key, value] : wanted.items()) {
            if (settings_.value(key, nlohmann::json()) != value) {
                throw SetupError(key == "--wiener" ? R"(this job needs a server with the option "wiener")"
                                                   : fmt::format("the server's {} differs from this job's", key));
            }
        }
    }

    Tensors inputs_of(api::Request* request) const
    {
        Tensors tensors;
        std::uint32_t count = 0;
        check(TRITONBACKEND_RequestInputCount(request, &count));
        for (std::uint32_t index = 0; index < count; ++index) {
            api::Input* input = nullptr;
            check(TRITONBACKEND_RequestInputByIndex(request, index, &input));
            tensors.insert(tensor_of(input));
        }
        return tensors;
    }

    /// Shared memory is read where it lies. What came over the network is in pieces, which are joined.
    Tensors::value_type tensor_of(api::Input* input) const
    {
        char const* name = nullptr;
        api::DataType type{};
        std::int64_t const* shape = nullptr;
        std::uint32_t dimensions = 0;
        std::uint64_t bytes = 0;
        std::uint32_t pieces = 0;
        check(TRITONBACKEND_InputProperties(input, &name, &type, &shape, &dimensions, &bytes, &pieces));
        if (bytes / sizeof(float) > static_cast<std::uint64_t>(most_samples_)) {
            refuse("the tensor \"{}\" has {} bytes, which is beyond this server's limit of {} samples", name, bytes,
                   most_samples_);
        }

        Tensor tensor{
            TRITONSERVER_DataTypeString(type), {shape, shape + dimensions}, pieces == 1 ? piece_of(input, 0) : Bytes()};
        if (pieces > 1 || reinterpret_cast<std::uintptr_t>(tensor.bytes.data()) % Buffer::alignment != 0) {
            tensor.storage = Buffer(bytes, processor_.host_memory());
            std::byte* end = tensor.storage.data();
            for (std::uint32_t index = 0; index < pieces; ++index) {
                end = std::ranges::copy(piece_of(input, index), end).out;
            }
            tensor.bytes = tensor.storage.bytes();
        }
        return {name, std::move(tensor)};
    }

    std::int64_t most_samples_;
    Processor processor_;
    std::string provenance_ = processor_.provenance();
    nlohmann::json settings_ = chain_settings(nlohmann::json::parse(provenance_));
};

Service* service_of(api::Model* model)
{
    void* state = nullptr;
    check(TRITONBACKEND_ModelState(model, &state));
    return static_cast<Service*>(state);
}

} // namespace

api::Error* api::TRITONBACKEND_ModelInitialize(Model* model)
{
    return error_of([&] {
        set_warning_handler(log_warning);
        check(TRITONBACKEND_ModelSetState(model, as_setup([&] { return new Service(parameters_of(model)); })));
    });
}

api::Error* api::TRITONBACKEND_ModelFinalize(Model* model)
{
    return error_of([&] { delete service_of(model); });
}

api::Error* api::TRITONBACKEND_ModelInstanceExecute(Instance* instance, Request** requests, std::uint32_t count)
{
    return error_of([&] {
        Model* model = nullptr;
        check(TRITONBACKEND_ModelInstanceModel(instance, &model));
        Service* const service = service_of(model);
        for (Request* const request : std::span(requests, count)) {
            service->serve(instance, request);
        }
    });
}

} // namespace wirespeed::triton
