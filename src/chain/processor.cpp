#include "chain/processor.hpp"

#include "backend/devices.hpp"
#include "chain/provenance.hpp"
#include "chain/routing.hpp"
#include "chain/workspace_pool.hpp"
#include "core/check.hpp"
#include "core/installation.hpp"
#include "core/log.hpp"
#include "core/recent_cache.hpp"

#include <cmath>
#include <mutex>
#include <utility>

namespace wirespeed {
namespace {

/// Null if the preset needs none.
std::shared_ptr<Model const> load_model(Options const& options, Description const& description)
{
    bool needed = description.usual.preset(options.preset).uses_network();
    for (auto const& [ident, anode] : description.exceptions) {
        needed = anode.preset(options.preset).uses_network() || needed;
    }
    if (!needed) {
        return nullptr;
    }
    std::string const& shipped = description.usual.preset(options.preset).model;
    if (options.model.empty() && shipped.empty()) {
        refuse("the preset \"{}\" needs an ROI network: name one with --model", options.preset);
    }
    Scope const scope(options.events, "read model");
    return std::make_shared<Model const>(
        read_model(options.model.empty() ? share_folder() / "models" / shipped : options.model));
}

Description load_description(Options const& options)
{
    Scope const scope(options.events, "read description");
    return read_description(options.detector);
}

Detector load_detector(Options const& options, Description description)
{
    Scope const scope(options.events, "read detector");
    return Detector(std::move(description));
}

std::unique_ptr<Device> start_device(Options const& options, DeviceSettings const& settings)
{
    Scope const scope(options.events, "open device");
    return open_device(options.device, settings);
}

} // namespace

class Processor::Implementation {
    friend class Processor;

  public:
    Implementation(Options options, Description description)
        : options_(std::move(options)), threads_(std::make_shared<Threads>(options_.threads)),
          detector_(load_detector(options_, std::move(description))),
          model_(load_model(options_, detector_.description())),
          device_(start_device(options_, {model_, options_.precision, threads_})), workspaces_(*device_)
    {
        if (options_.anode) {
            detector_.anode(*options_.anode);
        }
        for (Anode const& anode : detector_.anodes()) {
            anodes_[anode.ident()].channels = anode.channels();
        }
    }

  private:
    struct AnodeState {
        std::vector<std::int32_t> channels; ///< in row order
        std::once_flag warned;
        std::mutex planning;
        std::shared_ptr<AnodePlan const> plan;
        RecentCache<int, Backend> backends{3}; ///< by padded length; few lengths are fast, so many frames share one
    };

    std::shared_ptr<Backend> backend_for(int ident, int ticks)
    {
        AnodeState& state = anodes_.at(ident);
        std::scoped_lock const lock(state.planning);
        if (!state.plan) {
            Scope const scope(options_.events, "plan anode");
            state.plan = std::make_shared<AnodePlan const>(detector_, ident, options_.preset,
                                                           model_ ? model_->inputs : std::vector<NetworkInput>());
        }
        int const length = state.plan->padded_length(ticks);
        return state.backends.get(length, [&] {
            Scope const scope(options_.events, "plan length");
            return device_->load(std::make_shared<Plan const>(state.plan, length));
        });
    }

    void check(AnodeShare const& share, FrameInfo const& info)
    {
        int const ident = share.anode->ident();
        double const tick = detector_.description().anode(ident).electronics.tick;
        if (!(std::abs(info.tick_ns / tick - 1) < 1e-6)) {
            refuse("its tick is {} ns, but that of the detector {} is {} ns", info.tick_ns,
                   detector_.description().name, tick);
        }
        check_finite(share);
        if (int const missing = share.missing_channels(); missing > 0) {
            std::call_once(anodes_.at(ident).warned, [&] {
                warn(fmt::format("frame {} lacks {} of the {} channels of anode {}; missing channels count as silent",
                                 info.number, missing, share.anode->rows(), ident));
            });
        }
    }

    ChargeFrame process_anode(AnodeShare const& share, Taps* taps)
    {
        std::vector<std::int32_t> const& channels = anodes_.at(share.anode->ident()).channels;
        if (share.adc.ticks == 0) {
            return unpack({}, channels, 0);
        }
        std::shared_ptr<Backend> const backend = backend_for(share.anode->ident(), share.adc.ticks);
        WorkspacePool::Lease const workspace = workspaces_.borrow();
        backend->submit({share.adc, share.source_rows, options_.events, taps}, *workspace);
        PackedCharge const packed = backend->wait(*workspace);
        Scope const scope(options_.events, "unpack");
        return unpack(packed, channels, share.adc.ticks);
    }

    Options options_;
    std::shared_ptr<Threads> threads_;
    Detector detector_;
    std::shared_ptr<Model const> model_;
    std::unique_ptr<Device> device_;
    WorkspacePool workspaces_;
    std::map<int, AnodeState> anodes_; ///< by ident
};

Processor::Processor(Options const& options) : Processor(options, load_description(options)) {}

Processor::Processor(Options options, Description description)
    : self_(std::make_unique<Implementation>(std::move(options), std::move(description)))
{
}

Processor::Processor(Processor&&) noexcept = default;
Processor& Processor::operator=(Processor&&) noexcept = default;
Processor::~Processor() = default;

ChargeFrame Processor::process(FrameInfo const& info, Samples const& adc, Taps* taps)
{
    Scope const scope(self_->options_.events, "frame");
    std::vector<ChargeFrame> parts;
    for (AnodeShare const& share : share_out(self_->detector_, info, adc, self_->options_.anode)) {
        self_->check(share, info);
        parts.push_back(self_->process_anode(share, parts.empty() ? taps : nullptr));
    }
    ChargeFrame frame = merge(std::move(parts));
    std::vector<std::int32_t> channels = std::move(frame.info.channels);
    frame.info = info;
    frame.info.channels = std::move(channels);
    frame.ticks = adc.ticks;
    return frame;
}

Options const& Processor::options() const
{
    return self_->options_;
}

Detector const& Processor::detector() const
{
    return self_->detector_;
}

Device& Processor::device() const
{
    return *self_->device_;
}

Threads& Processor::threads() const
{
    return *self_->threads_;
}

std::string Processor::provenance() const
{
    using nlohmann::json;
    Options const& options = self_->options_;
    json model;
    if (self_->model_) {
        model = describe(self_->model_->file);
        model["normalisation"] = self_->model_->graph.normalises_per_image() ? "per image" : "fixed";
        model["precision_bits"] = device().network_bits();
    }
    json record = describe(self_->detector_);
    record.update({{"anode", options.anode ? json(*options.anode) : json()},
                   {"preset", options.preset},
                   {"model", model},
                   {"device", {{"name", device().name()}, {"product", device().product()}}},
                   {"threads", threads().count()}});
    return to_text(record);
}

} // namespace wirespeed
