#include "engine/processor.hpp"

#include "core/check.hpp"
#include "engine/provenance.hpp"
#include "engine/submitted_frame.hpp"
#include "runtime/frame_server.hpp"

#include <algorithm>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <utility>
#include <vector>

namespace wirespeed {

PendingFrame::PendingFrame(std::unique_ptr<SubmittedFrame> submitted) : submitted_(std::move(submitted)) {}
PendingFrame::PendingFrame(PendingFrame&&) noexcept = default;
PendingFrame& PendingFrame::operator=(PendingFrame&&) noexcept = default;
PendingFrame::~PendingFrame() = default;

ChargeFrame PendingFrame::get()
{
    if (!submitted_) {
        refuse("the frame's result has been taken already");
    }
    return std::exchange(submitted_, nullptr)->result();
}

Processor::Processor(Options const& options) : Processor(options, load_description(options)) {}

Processor::Processor(Options options, Description const& description)
    : engine_(std::make_shared<Engine>(std::move(options), description))
{
    if (FrameServer* const server = device().server()) {
        engine_->server_provenance = server->greet(to_text(chain_settings(nlohmann::json::parse(provenance()))));
    }
}

Processor::Processor(Processor&&) noexcept = default;
Processor& Processor::operator=(Processor&&) noexcept = default;
Processor::~Processor() = default;

PendingFrame Processor::submit(FrameInfo const& info, Samples const& adc, Taps* taps)
{
    return PendingFrame(std::make_unique<SubmittedFrame>(engine_, info, Adc(adc), taps, true));
}

PendingFrame Processor::submit(FrameInfo const& info, PackedSamples const& adc, Taps* taps)
{
    return PendingFrame(std::make_unique<SubmittedFrame>(engine_, info, Adc(adc), taps, true));
}

PendingFrame Processor::submit_part(FrameInfo const& info, PackedSamples const& adc, Taps* taps)
{
    return PendingFrame(std::make_unique<SubmittedFrame>(engine_, info, Adc(adc), taps, false));
}

ChargeFrame Processor::process(FrameInfo const& info, Samples const& adc, Taps* taps)
{
    return submit(info, adc, taps).get();
}

ChargeFrame Processor::process(FrameInfo const& info, PackedSamples const& adc, Taps* taps)
{
    return submit(info, adc, taps).get();
}

ChargeFrame Processor::process_anode(FrameInfo const& info, Samples const& adc, std::optional<int> anode)
{
    return SubmittedFrame(engine_, info, Adc(adc), nullptr, true, anode).result();
}

ChargeFrame Processor::process_anode(FrameInfo const& info, PackedSamples const& adc, std::optional<int> anode)
{
    return SubmittedFrame(engine_, info, Adc(adc), nullptr, true, anode).result();
}

ChargeFrame Processor::process_window(FrameInfo const& info, Samples const& adc, Taps* taps)
{
    return SubmittedFrame(engine_, info, Adc(adc), taps, false).result();
}

std::vector<ChargeFrame> Processor::process_batch(std::span<AdcFrame const> frames)
{
    std::vector<PendingFrame> pending;
    for (AdcFrame const& frame : frames) {
        pending.push_back(submit(frame.info, frame.adc));
    }
    std::vector<ChargeFrame> results(frames.size());
    std::ranges::transform(pending, results.begin(), &PendingFrame::get);
    return results;
}

std::shared_ptr<float> Processor::dense_on_card(ChargeFrame const& frame, int card)
{
    Scope const scope(&events(), "spread");
    return engine_->devices.arrays_on(card).dense(frame);
}

TickRatio Processor::check(FrameInfo const& info, Samples const& adc)
{
    AdmittedFrame const frame = engine_->admission.admit(info, Adc(adc));
    if (adc.is_on_card()) { // only the chain can look at them
        process_window(info, adc);
    } else {
        std::ranges::for_each(frame.shares, check_finite);
    }
    return frame.ratio;
}

std::vector<std::int32_t> Processor::channels() const
{
    return engine_->admission.channels();
}

int Processor::response_ticks(std::span<std::int32_t const> channels) const
{
    int longest = 0;
    for (std::int32_t const channel : channels) {
        if (int const ident = detector().ident_of(channel); ident == options().anode.value_or(ident)) {
            longest = std::max(longest, engine_->plans.anode(ident)->response_ticks());
        }
    }
    return longest;
}

std::shared_ptr<raw::ChannelMap const> Processor::read_channel_map() const
{
    return channel_map_of(detector().description());
}

Options const& Processor::options() const
{
    return engine_->options;
}

Detector const& Processor::detector() const
{
    return engine_->detector;
}

Device& Processor::device() const
{
    return engine_->devices[0];
}

std::string Processor::device_names() const
{
    std::string names = device().name();
    for (int index = 1; index < engine_->devices.size(); ++index) {
        std::string const name = engine_->devices[index].name();
        names.append(",").append(name, name.find(':') + 1);
    }
    return names;
}

std::vector<Device const*> Processor::devices() const
{
    std::vector<Device const*> all(engine_->devices.size());
    for (int index = 0; index < engine_->devices.size(); ++index) {
        all[index] = &engine_->devices[index];
    }
    return all;
}

int Processor::frames_in_flight() const
{
    return engine_->devices.size() * device().frames_in_flight();
}

std::pmr::memory_resource* Processor::host_memory() const
{
    return &engine_->devices;
}

EventSink& Processor::events() const
{
    return engine_->observers;
}

Threads& Processor::threads() const
{
    return *engine_->threads;
}

std::string Processor::provenance() const
{
    using nlohmann::json;
    json model;
    if (Model const* const used = engine_->parts.model.get()) {
        model = describe(used->file);
        model["executor"] = used->runtime ? OnnxRuntime::name() : "wirespeed";
        if (!used->runtime) {
            model["normalisation"] = used->graph.normalises_per_image() ? "per image" : "fixed";
        }
        for (auto const& [name, file] : used->weight_files) {
            model["weight_files"][name] = describe(file);
        }
        if (!used->conventions.empty()) {
            model["conventions"] = json::parse(used->conventions);
        }
        model["precision_bits"] = device().network_bits();
    }
    Options const& given = options();
    json record = describe(detector());
    record.update({{"anode", given.anode ? json(*given.anode) : json()},
                   {"preset", given.preset},
                   {"model", model},
                   {"precision", given.precision == Precision::fp32 ? "fp32" : "auto"},
                   {"device", {{"name", device_names()}, {"product", device().product()}}},
                   {"threads", threads().count()}});
    if (given.wiener) {
        record["wiener"] = true;
    }
    if (!engine_->server_provenance.empty()) {
        record["server"] = json::parse(engine_->server_provenance);
    }
    return to_text(record);
}

} // namespace wirespeed
