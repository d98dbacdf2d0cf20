#include "chain/processor.hpp"

#include "chain/device_pool.hpp"
#include "chain/flight.hpp"
#include "chain/masking.hpp"
#include "chain/observers.hpp"
#include "chain/provenance.hpp"
#include "chain/routing.hpp"
#include "chain/start.hpp"
#include "chain/windows.hpp"
#include "core/check.hpp"
#include "core/log.hpp"
#include "core/masks.hpp"
#include "core/recent_cache.hpp"

#include <cmath>
#include <deque>
#include <mutex>
#include <utility>

namespace wirespeed {

class Processor::Implementation {
    friend class Processor;

  public:
    Implementation(Options options, Description const& description)
        : options_(std::move(options)), observers_(options_.events),
          threads_(std::make_shared<Threads>(options_.threads)),
          parts_(start(options_, description, threads_, &observers_)), detector_(*parts_.detector),
          devices_(*parts_.devices)
    {
        if (options_.anode) {
            detector_.anode(*options_.anode);
        }
        if (!options_.tuned_for.empty() && options_.tuned_for != devices_[0].product()) {
            warn(fmt::format("the settings were tuned for {}, but this is {}", options_.tuned_for,
                             devices_[0].product()));
        }
        for (Anode const& anode : detector_.anodes()) {
            anodes_[anode.ident()].channels = anode.channels();
        }
    }

  private:
    /// A plan, and its copy on each device that has needed one.
    struct Loaded {
        std::shared_ptr<Plan const> plan;
        std::map<int, std::shared_ptr<Backend>> backends;
    };

    struct AnodeState {
        std::vector<std::int32_t> channels; ///< in row order
        std::once_flag warned;
        std::mutex planning;
        std::shared_ptr<AnodePlan const> plan;
        RecentCache<std::pair<int, TickRatio>, Loaded> lengths{
            3}; ///< few padded lengths are fast, so many frames share one
    };

    std::shared_ptr<Backend> backend_for(int ident, int ticks, TickRatio ratio, int device)
    {
        AnodeState& state = anodes_.at(ident);
        std::scoped_lock const lock(state.planning);
        if (!state.plan) {
            Scope const scope(&observers_, "plan anode");
            state.plan = std::make_shared<AnodePlan const>(
                detector_, ident, options_.preset, parts_.model ? parts_.model->inputs : std::vector<NetworkInput>());
        }
        int const length = state.plan->padded_length(ticks, ratio);
        std::shared_ptr<Loaded> const loaded = state.lengths.get({length, ratio}, [&] {
            Scope const scope(&observers_, "plan length");
            return std::make_shared<Loaded>(Loaded{std::make_shared<Plan const>(state.plan, length, ratio)});
        });
        std::shared_ptr<Backend>& backend = loaded->backends[device];
        if (!backend) {
            Scope const scope(&observers_, "load plan");
            backend = devices_[device].load(loaded->plan);
        }
        return backend;
    }

    /// A frame, checked and shared out among its anodes.
    struct Admitted {
        FrameInfo info; ///< with the channels that are known to be bad among its masks
        TickRatio ratio;
        std::vector<AnodeShare> shares;
        std::vector<std::optional<DenseFrame>> copies; ///< that shares view
    };

    TickRatio tick_ratio(FrameInfo const& info) const
    {
        Electronics const& electronics = detector_.description().usual.electronics;
        auto const matches = [&](double tick) { return std::abs(info.tick_ns / tick - 1) < 1e-6; };
        if (!matches(electronics.tick) && !matches(electronics.recorded_tick())) {
            refuse("its tick is {} ns, but that of the detector {} is {} ns{}", info.tick_ns,
                   detector_.description().name, electronics.recorded_tick(),
                   matches(512) ? " (for ProtoDUNE-HD's data, give --detector pdhd-data)" : "");
        }
        return matches(electronics.tick) ? TickRatio() : electronics.recording;
    }

    Admitted admit(FrameInfo const& info, Samples const& adc)
    {
        Admitted frame{info, tick_ratio(info), share_out(detector_, info, adc, options_.anode)};
        std::int64_t rows = 0;
        for (AnodeShare const& share : frame.shares) {
            check_frame_size(rows += share.anode->rows(), frame.ratio.of(adc.ticks));
            mask_known_faults(share, frame.info);
        }
        std::vector<MaskedSpan> const bad = bad_columns(frame.info, adc.ticks);
        for (AnodeShare& share : frame.shares) {
            if (adc.is_on_card()) {
                CardArrays& arrays = devices_.arrays_on(adc.card);
                arrays.await_caller();
                frame.copies.push_back(fetch_if_faulty(share, bad, arrays, &devices_));
            }
            frame.copies.push_back(silence(share, anodes_.at(share.anode->ident()).channels, bad, &devices_));
            check_finite(share);
        }
        return frame;
    }

    /// Those that the description lists and, for a preset that looks for dead channels, those that are missing.
    void mask_known_faults(AnodeShare const& share, FrameInfo& info)
    {
        int const ident = share.anode->ident();
        AnodeState& state = anodes_.at(ident);
        bool const screens = detector_.description().anode(ident).preset(options_.preset).screening.has_value();
        ChannelMask mask{std::string(bad_mask)};
        for (std::size_t row = 0; row < state.channels.size(); ++row) {
            if (detector_.description().bad_channels.contains(state.channels[row]) ||
                (screens && share.source_rows[row] < 0)) {
                mask.spans.push_back({state.channels[row], info.first_tick, info.first_tick + share.adc.ticks});
            }
        }
        if (join_spans(mask.spans); !mask.spans.empty()) {
            add_masks(info.masks, {mask});
        }
        if (int const missing = share.missing_channels(); missing > 0) {
            std::call_once(state.warned, [&] {
                warn(fmt::format("frame {} lacks {} of the {} channels of anode {}; missing channels count as silent",
                                 info.number, missing, share.anode->rows(), ident));
            });
        }
    }

    /// An anode's samples, short enough to go to a device whole.
    struct Task {
        AnodeShare const& share;
        Samples adc;
        TickRatio ratio;
        Taps* taps;
        ChargeFrame& result;
    };

    /// Keeps as many under way as there are free workspaces.
    void process_whole(std::span<Task const> tasks)
    {
        std::deque<Flight> flights;
        auto oldest = tasks.begin();
        auto const land_oldest = [&] {
            PackedCharge const packed = flights.front().wait();
            Scope const scope(&observers_, "unpack");
            oldest->result = unpack(packed, anodes_.at(oldest->share.anode->ident()).channels,
                                    static_cast<int>(oldest->ratio.of(oldest->adc.ticks)));
            flights.pop_front();
            ++oldest;
        };
        for (Task const& task : tasks) {
            if (!flights.empty()) {
                flights.back().turn().unbind();
            }
            Flight& flight = flights.emplace_back(devices_, task.adc, observers_);
            auto backend = backend_for(task.share.anode->ident(), task.adc.ticks, task.ratio, flight.turn().index());
            while (!flight.board(flights.size() == 1)) {
                land_oldest();
            }
            flight.submit(std::move(backend), task.share.source_rows, task.taps);
        }
        while (!flights.empty()) {
            land_oldest();
        }
    }

    ChargeFrame process_in_windows(AnodeShare const& share, TickRatio ratio, Taps* taps)
    {
        std::vector<Window> windows;
        for (WindowGrid grid(ratio); std::optional<Window> const window = grid.next(share.adc.ticks, true);) {
            windows.push_back(*window);
        }
        std::vector<ChargeFrame> results(windows.size());
        std::vector<Piece> pieces(windows.size());
        int const at_once = devices_[0].is_cpu() ? 1 : static_cast<int>(windows.size()); // a CPU shares out each window
        threads_->for_each(at_once, [&](int first, int /*slot*/) {
            for (std::size_t index = first; index < windows.size(); index += at_once) {
                Window const& window = windows[index];
                Samples const adc =
                    share.adc.tick_range(static_cast<int>(window.first), static_cast<int>(window.end - window.first));
                process_whole(std::array{Task{share, adc, ratio, index == 0 ? taps : nullptr, results[index]}});
                pieces[index] = kept_piece(results[index], window, ratio, 0, share.adc.ticks);
            }
        });
        return splice(pieces);
    }

    /// \param taps  for the first anode of the first frame
    std::vector<ChargeFrame> process_all(std::span<AdcFrame const> frames, Taps* taps)
    {
        std::deque<Admitted> admitted;
        std::vector<std::vector<ChargeFrame>> parts(frames.size());
        std::vector<Task> tasks;
        for (std::size_t index = 0; index < frames.size(); ++index) {
            Admitted const& frame = admitted.emplace_back(admit(frames[index].info, frames[index].adc));
            parts[index].reserve(frame.shares.size());
            for (AnodeShare const& share : frame.shares) {
                ChargeFrame& part = parts[index].emplace_back();
                if (share.adc.ticks == 0) {
                    part = unpack({}, anodes_.at(share.anode->ident()).channels, 0);
                } else if (share.adc.ticks > longest_whole_frame) {
                    part = process_in_windows(share, frame.ratio, std::exchange(taps, nullptr));
                } else {
                    tasks.push_back({share, share.adc, frame.ratio, std::exchange(taps, nullptr), part});
                }
            }
        }
        process_whole(tasks);

        std::vector<ChargeFrame> results(frames.size());
        for (std::size_t index = 0; index < frames.size(); ++index) {
            results[index] = assemble(admitted[index], frames[index].adc.ticks, std::move(parts[index]));
        }
        return results;
    }

    static ChargeFrame assemble(Admitted const& admitted, int recorded_ticks, std::vector<ChargeFrame> parts)
    {
        ChargeFrame frame = merge(std::move(parts));
        frame.ticks = static_cast<int>(admitted.ratio.of(recorded_ticks));
        FrameInfo const found = std::exchange(frame.info, resampled(admitted.info, recorded_ticks, admitted.ratio));
        frame.info.channels = found.channels;
        add_masks(frame.info.masks, moved_masks(found.masks, 0, frame.ticks, frame.info.first_tick));
        clear_masked(frame);
        return frame;
    }

    Options options_;
    Observers observers_;
    std::shared_ptr<Threads> threads_;
    Parts parts_;
    Detector const& detector_;
    DevicePool& devices_;
    std::map<int, AnodeState> anodes_; ///< by ident
};

Processor::Processor(Options const& options) : Processor(options, load_description(options)) {}

Processor::Processor(Options options, Description const& description)
    : self_(std::make_unique<Implementation>(std::move(options), description))
{
}

Processor::Processor(Processor&&) noexcept = default;
Processor& Processor::operator=(Processor&&) noexcept = default;
Processor::~Processor() = default;

ChargeFrame Processor::process(FrameInfo const& info, Samples const& adc, Taps* taps)
{
    Scope const scope(&events(), "frame");
    return process_window(info, adc, taps);
}

ChargeFrame Processor::process_window(FrameInfo const& info, Samples const& adc, Taps* taps)
{
    return std::move(self_->process_all(std::array{AdcFrame{info, adc}}, taps).front());
}

std::vector<ChargeFrame> Processor::process_batch(std::span<AdcFrame const> frames)
{
    std::deque<Scope> scopes;
    while (scopes.size() < frames.size()) {
        scopes.emplace_back(&events(), "frame");
    }
    return self_->process_all(frames, nullptr);
}

std::shared_ptr<float> Processor::dense_on_card(ChargeFrame const& frame, int card)
{
    Scope const scope(&events(), "spread");
    return self_->devices_.arrays_on(card).dense(frame);
}

std::vector<std::int32_t> Processor::channels() const
{
    std::vector<std::int32_t> all;
    for (auto const& [ident, anode] : self_->anodes_) {
        if (ident == options().anode.value_or(ident)) {
            all.insert(all.end(), anode.channels.begin(), anode.channels.end());
        }
    }
    std::ranges::sort(all);
    return all;
}

TickRatio Processor::check(FrameInfo const& info, Samples const& adc)
{
    return self_->admit(info, adc).ratio;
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
    return self_->devices_[0];
}

std::string Processor::device_names() const
{
    std::string names = device().name();
    for (int index = 1; index < self_->devices_.size(); ++index) {
        std::string const name = self_->devices_[index].name();
        names.append(",").append(name, name.find(':') + 1);
    }
    return names;
}

std::vector<Device const*> Processor::devices() const
{
    std::vector<Device const*> all(self_->devices_.size());
    for (int index = 0; index < self_->devices_.size(); ++index) {
        all[index] = &self_->devices_[index];
    }
    return all;
}

int Processor::frames_in_flight() const
{
    return self_->devices_.size() * device().frames_in_flight();
}

std::pmr::memory_resource* Processor::host_memory() const
{
    return &self_->devices_;
}

EventSink& Processor::events() const
{
    return self_->observers_;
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
    if (self_->parts_.model) {
        model = describe(self_->parts_.model->file);
        model["normalisation"] = self_->parts_.model->graph.normalises_per_image() ? "per image" : "fixed";
        if (std::string const& conventions = self_->parts_.model->conventions; !conventions.empty()) {
            model["conventions"] = json::parse(conventions);
        }
        model["precision_bits"] = device().network_bits();
    }
    json record = describe(self_->detector_);
    record.update({{"anode", options.anode ? json(*options.anode) : json()},
                   {"preset", options.preset},
                   {"model", model},
                   {"precision", options.precision == Precision::fp32 ? "fp32" : "auto"},
                   {"device", {{"name", device_names()}, {"product", device().product()}}},
                   {"threads", threads().count()}});
    return to_text(record);
}

} // namespace wirespeed
