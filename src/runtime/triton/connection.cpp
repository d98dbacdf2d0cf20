#include "runtime/triton/connection.hpp"

#include "core/check.hpp"
#include "core/text.hpp"
#include "io/cells.hpp"
#include "io/data_file.hpp"

#include <nlohmann/json.hpp>

#include <cstdlib>

namespace wirespeed::triton {
namespace {

using Json = nlohmann::json;

constexpr std::string_view json_length_header = "inference-header-content-length:";
constexpr long inference_timeout_s = 300;
constexpr long other_timeout_s = 10;

std::string region_path(std::string const& region, std::string_view action)
{
    return fmt::format("systemsharedmemory/region/{}/{}", region, action);
}

[[noreturn]] void throw_server_error(long status, std::string const& body)
{
    Json const answer = Json::parse(body, nullptr, false);
    bool const has_cause = answer.contains("error") && answer["error"].is_string();
    std::string const cause = printable(has_cause ? answer["error"].get<std::string>() : "it is not Triton's answer");
    if (cause.starts_with(bad_setup_prefix)) {
        throw SetupError(cause.substr(bad_setup_prefix.size()));
    }
    if (cause.starts_with(bad_input_prefix)) {
        throw InputError(cause.substr(bad_input_prefix.size()));
    }
    fail("HTTP status {}: {}", status, cause);
}

Tensors tensors_in(std::string_view body, std::size_t json_bytes)
{
    try {
        Tensors tensors;
        Json const header = Json::parse(body.substr(0, json_bytes));
        std::string_view rest = body.substr(std::min(json_bytes, body.size()));
        for (Json const& output : header.at("outputs")) {
            std::size_t const size =
                output.value("parameters", Json::object()).value("binary_data_size", std::size_t{0});
            if (size > rest.size()) {
                fail("the answer is cut short");
            }
            Tensor& tensor = tensors[output.at("name")];
            tensor = {output.at("datatype"), output.at("shape"), {}, Buffer::copy_of(bytes_of(rest.substr(0, size)))};
            tensor.bytes = tensor.storage.bytes();
            rest.remove_prefix(size);
        }
        return tensors;
    } catch (Json::exception const& error) {
        fail("the answer is not Triton's: {}", printable(error.what()));
    }
}

} // namespace

Connection::Connection(Address address) : address_(std::move(address)) {}

Connection::~Connection()
{
    stop_sharing();
}

Tensors Connection::infer(Request const& request, std::vector<std::string> const& outputs)
{
    try {
        Reply const reply = send(encode(request, room_for(request.adc ? sample_bytes(*request.adc) : 0)), outputs);
        if (reply.status != 200) {
            throw_server_error(reply.status, reply.body);
        }
        return tensors_in(reply.body, reply.json_bytes.value_or(reply.body.size()));
    } catch (InputError const&) {
        throw;
    } catch (Error const&) { // the next server to answer may not know our memory
        stop_sharing();
        can_share_ = true;
        throw;
    }
}

Connection::Reply Connection::send(Tensors const& inputs, std::vector<std::string> const& outputs)
{
    Json header;
    std::vector<Bytes> contents;
    for (auto const& [name, tensor] : inputs) {
        Json& input =
            header["inputs"].emplace_back(Json{{"name", name}, {"datatype", tensor.type}, {"shape", tensor.shape}});
        if (region_ && !tensor.bytes.empty() && tensor.bytes.data() == region_->bytes().data()) {
            input["parameters"] = {{"shared_memory_region", region_->name()},
                                   {"shared_memory_byte_size", tensor.bytes.size()}};
        } else {
            input["parameters"] = {{"binary_data_size", tensor.bytes.size()}};
            contents.push_back(tensor.bytes);
        }
    }
    for (std::string const& name : outputs) {
        header["outputs"].push_back({{"name", name}, {"parameters", {{"binary_data", true}}}});
    }
    std::string body = header.dump();
    std::size_t const json_bytes = body.size();
    for (Bytes const content : contents) {
        body += as_text(content);
    }
    return post(fmt::format("models/{}/infer", address_.model), body, inference_timeout_s, json_bytes);
}

Connection::Reply Connection::post(std::string const& path, std::string const& body, long timeout_s,
                                   std::optional<std::size_t> json_bytes)
{
    auto const on_content = [](char* data, std::size_t /*one*/, std::size_t size, Reply* reply) noexcept {
        reply->body.append(data, size);
        return size;
    };
    auto const on_header = [](char* data, std::size_t /*one*/, std::size_t size, Reply* reply) noexcept {
        if (std::string const line = lower_case(std::string(data, size)); line.starts_with(json_length_header)) {
            reply->json_bytes = std::strtoull(line.c_str() + json_length_header.size(), nullptr, 10);
        }
        return size;
    };
    // Without the first, libcurl would ask before it sends a large body.
    Owner<curl_slist*, curl_slist_free_all> const headers(curl_slist_append(nullptr, "Expect:"));
    if (json_bytes) {
        curl_slist_append(headers.get(), fmt::format("{} {}", json_length_header, *json_bytes).c_str());
    }

    Reply reply;
    auto const set = [&](CURLoption option, auto value) { curl_easy_setopt(handle_.get(), option, value); };
    set(CURLOPT_URL, fmt::format("http://{}/v2/{}", address_.server, path).c_str());
    set(CURLOPT_NOPROXY, "*"); // a grid node's proxy is a cache of software, and no place for frames
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, other_timeout_s);
    set(CURLOPT_TIMEOUT, timeout_s);
    set(CURLOPT_HTTPHEADER, headers.get());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
    set(CURLOPT_POSTFIELDS, body.data());
    set(CURLOPT_HEADERDATA, &reply);
    set(CURLOPT_HEADERFUNCTION, +on_header);
    set(CURLOPT_WRITEDATA, &reply);
    set(CURLOPT_WRITEFUNCTION, +on_content);
    if (CURLcode const code = curl_easy_perform(handle_.get()); code != CURLE_OK) {
        fail("{}", curl_easy_strerror(code));
    }
    curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &reply.status);
    return reply;
}

std::span<std::byte> Connection::room_for(std::size_t bytes)
{
    if (can_share_ && bytes > (region_ ? region_->bytes().size() : 0)) {
        share_memory(bytes + bytes / 16); // raw frames differ a little in size
    }
    if (!region_) {
        own_room_.reserve(bytes);
    }
    return (region_ ? region_->bytes() : own_room_.bytes()).first(bytes);
}

// Only a server on this node, under this user, can open it. Trying is the one sure way to tell.
void Connection::share_memory(std::size_t bytes)
{
    stop_sharing();
    std::string const prefix = fmt::format("wirespeed-{:.8}-", sha256(bytes_of(address_.server)));
    SharedRegion::remove_abandoned(prefix, [this](std::string const& name) { unregister(name); });
    std::unique_ptr<SharedRegion> region = SharedRegion::create(prefix, bytes);
    can_share_ =
        region && post(region_path(region->name(), "register"),
                       Json{{"key", "/" + region->name()}, {"offset", 0}, {"byte_size", bytes}}.dump(), other_timeout_s)
                          .status == 200;
    region_ = can_share_ ? std::move(region) : nullptr;
}

void Connection::unregister(std::string const& region) noexcept
{
    try {
        post(region_path(region, "unregister"), "", other_timeout_s);
    } catch (std::exception const&) { // a server that has gone holds nothing
    }
}

void Connection::stop_sharing() noexcept
{
    if (std::unique_ptr<SharedRegion> const region = std::move(region_)) {
        unregister(region->name());
    }
}

} // namespace wirespeed::triton
