#include "runtime/triton/messages.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"
#include "core/limits.hpp"
#include "io/dense_frame.hpp"
#include "io/settings.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstring>
#include <limits>

namespace wirespeed::triton {
namespace {

using nlohmann::json;

constexpr int most_int = std::numeric_limits<int>::max();
/// No sum of a tick and a frame's length then overflows.
constexpr int most_first_tick = most_int - most_frame_samples;
constexpr std::size_t length_bytes = sizeof(std::uint32_t); // before each text

Tensor list_of(std::string type, auto const& values, std::int64_t columns = 0)
{
    return {std::move(type), columns > 0 ? std::vector{std::ssize(values), columns} : std::vector{std::ssize(values)},
            std::as_bytes(std::span(values))};
}

Tensor owning(Tensor tensor)
{
    tensor.storage = Buffer::copy_of(tensor.bytes);
    tensor.bytes = tensor.storage.bytes();
    return tensor;
}

Tensor text_of(json const& value)
{
    std::string text = value.dump(-1, ' ', false, json::error_handler_t::replace);
    auto const length = static_cast<std::uint32_t>(text.size());
    text.insert(0, reinterpret_cast<char const*>(&length), length_bytes);
    return owning({"BYTES", {1}, bytes_of(text)});
}

/// A copy, which a client with shared memory cannot change once it has been checked. It is empty if there is none.
template <class T>
std::vector<T> values_in(Tensors const& tensors, std::string const& name, std::string_view type)
{
    auto const found = tensors.find(name);
    if (found == tensors.end()) {
        return {};
    }
    Tensor const& tensor = found->second;
    if (tensor.type != type || tensor.bytes.size() % sizeof(T) != 0) {
        refuse("the tensor \"{}\" must be {}, in rows of {} bytes", name, type, sizeof(T));
    }
    std::vector<T> values(tensor.bytes.size() / sizeof(T));
    std::ranges::copy(tensor.bytes, std::as_writable_bytes(std::span(values)).begin());
    return values;
}

Setting json_in(Tensors const& tensors, std::string const& name)
{
    std::vector const text = values_in<char>(tensors, name, "BYTES");
    return in_context(fmt::format("the tensor \"{}\"", name), [&] {
        return Setting::from_json(text.size() > length_bytes ? std::string(text.begin() + length_bytes, text.end())
                                                             : "{}");
    });
}

json describe(FrameInfo const& info)
{
    json masks = json::array();
    for (ChannelMask const& mask : info.masks) {
        json spans = json::array();
        for (MaskedSpan const& span : mask.spans) {
            spans.push_back({span.channel, span.first_tick, span.end_tick});
        }
        masks.push_back({{"name", mask.name}, {"spans", std::move(spans)}});
    }
    return {{"number", info.number},
            {"time_ns", info.time_ns},
            {"tick_ns", info.tick_ns},
            {"first_tick", info.first_tick},
            {"masks", std::move(masks)}};
}

FrameInfo info_in(Setting const& header, std::vector<std::int32_t> channels)
{
    auto const whole = [](Setting const& value) { return value.integer(-most_int - 1, most_int); };
    FrameInfo info{.channels = std::move(channels)};
    info.number = header.has("number") ? whole(header["number"]) : info.number;
    info.time_ns = header.has("time_ns") ? header["time_ns"].number() : info.time_ns;
    info.tick_ns = header.has("tick_ns") ? header["tick_ns"].positive() : info.tick_ns;
    info.first_tick = header.has("first_tick") ? header["first_tick"].integer(-most_first_tick, most_first_tick) : 0;
    for (Setting const& given : header.items_of("masks")) {
        ChannelMask& mask = info.masks.emplace_back(ChannelMask{given.allow({"name", "spans"})["name"].text()});
        for (Setting const& span : given.items_of("spans")) {
            std::vector const parts = span.items();
            if (parts.size() != 3) {
                span.reject("a channel, a first tick and an end");
            }
            mask.spans.push_back({whole(parts[0]), whole(parts[1]), whole(parts[2])});
        }
    }
    return info;
}

/// Its offset in bytes, its first row, its first tick and its ticks.
using PacketRow = std::array<std::int64_t, 4>;

std::size_t padded_size(Bytes block)
{
    return round_up(block.size(), std::size_t{4}); // as packets' offsets must be
}

void add_packed(PackedSamples const& packed, std::span<std::byte> room, Tensors& tensors)
{
    std::vector<std::size_t> starts = {0};
    for (Bytes const block : packed.blocks) {
        std::ranges::copy(block, room.subspan(starts.back()).begin());
        starts.push_back(starts.back() + padded_size(block));
    }
    std::vector<PacketRow> packets;
    packets.reserve(packed.packets.size());
    for (Packet const& packet : packed.packets) {
        packets.push_back({static_cast<std::int64_t>(starts[packet.block] + packet.offset), packet.first_row,
                           packet.first_tick, packet.ticks});
    }
    tensors["packed"] = list_of("UINT8", room);
    tensors["packets"] = owning(list_of("INT64", packets, std::tuple_size_v<PacketRow>));
}

/// In the order that they have, since turning a frame takes longer than sending it.
void add_dense(Samples const& samples, bool by_rows, std::span<std::byte> room, Tensors& tensors)
{
    copy_samples(samples, {room.data(), samples.type, samples.rows, samples.ticks, by_rows ? samples.ticks : 1,
                           by_rows ? 1 : samples.rows});
    bool const is_whole = samples.type == SampleType::int16;
    tensors[is_whole ? "adc" : "adc_float"] = {
        is_whole ? "INT16" : "FP32",
        {by_rows ? samples.rows : samples.ticks, by_rows ? samples.ticks : samples.rows},
        room};
}

PackedSamples packed_in(Tensors const& tensors, int rows, int ticks)
{
    PackedSamples packed{rows, ticks, {tensors.at("packed").bytes}};
    auto const narrow = [](std::int64_t value) {
        return static_cast<int>(std::clamp<std::int64_t>(value, -1, most_int));
    };
    for (auto const& [offset, first_row, first_tick, count] : values_in<PacketRow>(tensors, "packets", "INT64")) {
        packed.packets.push_back(
            {0, static_cast<std::size_t>(offset), narrow(first_row), narrow(first_tick), narrow(count)});
    }
    return packed; // the Processor checks each packet
}

Samples dense_in(Tensor const& tensor, bool by_rows)
{
    SampleType const type = tensor.type == "FP32" ? SampleType::float32 : SampleType::int16;
    if ((type == SampleType::int16 && tensor.type != "INT16") || tensor.shape.size() != 2 ||
        std::ranges::min(tensor.shape) < 0) {
        refuse("the samples must be a matrix of INT16 or FP32");
    }
    check_frame_size(tensor.shape[0], tensor.shape[1]);
    if (tensor.bytes.size() != tensor.shape[0] * tensor.shape[1] * size_of(type)) {
        refuse("the samples have {} bytes, which does not fit their shape, {}", tensor.bytes.size(), tensor.shape);
    }
    auto const rows = static_cast<int>(tensor.shape[by_rows ? 0 : 1]);
    auto const ticks = static_cast<int>(tensor.shape[by_rows ? 1 : 0]);
    return {tensor.bytes.data(), type, rows, ticks, by_rows ? ticks : 1, by_rows ? 1 : rows};
}

void check_result(ChargeFrame const& frame)
{
    std::size_t samples = 0;
    for (Roi const& roi : frame.rois) {
        if (roi.row < 0 || roi.row >= frame.rows() || roi.first_tick < 0 || roi.ticks < 0 ||
            roi.ticks > frame.ticks - roi.first_tick) {
            refuse("an ROI lies outside the frame");
        }
        samples += roi.ticks;
    }
    std::size_t const rows = frame.info.channels.size();
    if (frame.charge.size() != samples || frame.thresholds.size() != rows ||
        (frame.has_wiener() && (frame.wiener.size() != samples || frame.noise.size() != rows))) {
        refuse("the lengths of the tensors do not fit the ROIs and the channels");
    }
}

} // namespace

std::size_t sample_bytes(Adc const& adc)
{
    if (!adc.packed) {
        return std::size_t{1} * adc.samples.rows * adc.samples.ticks * size_of(adc.samples.type);
    }
    std::size_t bytes = 0;
    for (Bytes const block : adc.packed->blocks) {
        bytes += padded_size(block);
    }
    return bytes;
}

Tensors encode(Request const& request, std::span<std::byte> room)
{
    Tensors tensors;
    json header = describe(request.info);
    header["anode"] = request.anode ? json(*request.anode) : json();
    header["settings"] = request.settings.empty() ? json() : json::parse(request.settings);
    if (request.adc) {
        tensors["channels"] = owning(list_of("INT32", request.info.channels));
        Samples const& samples = request.adc->samples;
        if (request.adc->packed) {
            header["ticks"] = samples.ticks;
            add_packed(*request.adc->packed, room, tensors);
        } else {
            header["transposed"] = samples.tick_stride != 1;
            add_dense(samples, samples.tick_stride == 1, room, tensors);
        }
    }
    tensors["frame"] = text_of(header);
    return tensors;
}

Request decode_request(Tensors const& tensors, std::int64_t most_samples)
{
    Setting const header = json_in(tensors, "frame");
    header.allow({"number", "time_ns", "tick_ns", "first_tick", "masks", "anode", "settings", "ticks", "transposed"});
    Request request{info_in(header, values_in<std::int32_t>(tensors, "channels", "INT32"))};
    request.anode = header.has("anode") ? std::optional(header["anode"].integer(0, most_int)) : std::nullopt;
    request.settings = header.has("settings") ? header["settings"].to_json() : "";

    if (tensors.count("adc") + tensors.count("adc_float") + tensors.count("packed") != tensors.count("channels")) {
        refuse(R"(a frame needs the tensor "channels", and one of "adc", "adc_float" and "packed")");
    }
    if (tensors.contains("packed")) {
        request.adc = Adc(packed_in(tensors, static_cast<int>(request.info.channels.size()),
                                    header["ticks"].integer(0, most_frame_samples)));
    } else if (tensors.contains("channels")) {
        bool const by_rows = !header.has("transposed") || !header["transposed"].flag();
        request.adc = Adc(dense_in(tensors.at(tensors.contains("adc") ? "adc" : "adc_float"), by_rows));
    }
    if (Samples const shape = request.adc ? request.adc->samples : Samples();
        std::int64_t{shape.rows} * shape.ticks > most_samples) {
        refuse("{} channels of {} ticks are beyond this server's limit of {} samples", shape.rows, shape.ticks,
               most_samples);
    }
    return request;
}

Tensors encode(ChargeFrame const& frame, std::string const& provenance)
{
    json report = describe(frame.info);
    report.update({{"ticks", frame.ticks}, {"warnings", frame.warnings}});
    if (!provenance.empty()) {
        report["provenance"] = json::parse(provenance);
    }
    Tensors tensors;
    tensors["report"] = text_of(report);
    tensors["rows"] = list_of("INT32", frame.info.channels);
    tensors["rois"] = list_of("INT32", frame.rois, 3);
    tensors["charge"] = list_of("FP32", frame.charge);
    tensors["thresholds"] = list_of("FP32", frame.thresholds);
    tensors["wiener"] = list_of("FP32", frame.wiener);
    tensors["noise"] = list_of("FP32", frame.noise);
    return tensors;
}

ChargeFrame decode_result(Tensors const& tensors)
{
    Setting const report = json_in(tensors, "report");
    ChargeFrame frame{.info = info_in(report, values_in<std::int32_t>(tensors, "rows", "INT32")),
                      .ticks = report["ticks"].integer(0, most_int),
                      .rois = values_in<Roi>(tensors, "rois", "INT32"),
                      .charge = values_in<float>(tensors, "charge", "FP32"),
                      .thresholds = values_in<float>(tensors, "thresholds", "FP32"),
                      .wiener = values_in<float>(tensors, "wiener", "FP32"),
                      .noise = values_in<float>(tensors, "noise", "FP32")};
    std::ranges::transform(report.items_of("warnings"), std::back_inserter(frame.warnings), &Setting::text);
    check_result(frame);
    return frame;
}

std::string decode_provenance(Tensors const& tensors)
{
    return json_in(tensors, "report")["provenance"].to_json();
}

} // namespace wirespeed::triton
