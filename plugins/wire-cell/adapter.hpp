#pragma once

#include <wirespeed.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

/// All of the plug-in that does not need Wire-Cell's headers, so that it can be tested without them. It is C++17.
namespace wirespeed::wire_cell {

/// As Wire-Cell has them: by name, then by channel, each first tick with its end.
using Masks = std::map<std::string, std::map<int, std::vector<std::pair<int, int>>>>;

struct InputTrace {
    int channel;
    int tbin;
    std::vector<float> const* adc;
};

struct Input {
    int ident = 0;
    double tick = 500; ///< ns
    std::vector<InputTrace> traces;
    Masks masks;
};

struct OutputTrace {
    int channel;
    int tbin;
    std::vector<float> gauss; ///< electrons per tick
    std::vector<float> wiener;
    double noise; ///< its channel's RMS
};

struct Output {
    double tick;                                    ///< ns
    double time_shift = 0;                          ///< ns, by which resampling has moved tick 0
    std::map<int, std::vector<OutputTrace>> traces; ///< by anode
    Masks masks;
};

inline void check(wirespeed_status status)
{
    if (status != WIRESPEED_OK) {
        throw std::runtime_error(wirespeed_last_error());
    }
}

/// Users with equal options get the same engine, and so share its plans and its memory on the card.
inline std::shared_ptr<wirespeed_engine> shared_engine(std::string const& options)
{
    static std::mutex mutex;
    static std::map<std::string, std::weak_ptr<wirespeed_engine>> engines;
    std::scoped_lock const lock(mutex);
    std::shared_ptr<wirespeed_engine> engine = engines[options].lock();
    if (!engine) {
        wirespeed_engine* made = nullptr;
        check(wirespeed_engine_create(options.c_str(), &made));
        engines[options] = engine = std::shared_ptr<wirespeed_engine>(made, wirespeed_engine_destroy);
    }
    return engine;
}

/// Turns frames of traces into charge, an anode at a time. Thread-safe.
class Adapter {
  public:
    /// \param options    JSON for the engine, with "wiener" true
    /// \param only       the one anode that is wanted
    /// \param is_sparse  a trace for each ROI, or else one for each channel
    Adapter(std::string const& options, std::optional<int> only, bool is_sparse)
        : engine_(shared_engine(options)), only_(only), is_sparse_(is_sparse)
    {
    }

    std::string provenance() const { return wirespeed_engine_provenance(engine_.get()); }

    Output operator()(Input const& input) const
    {
        Output output{input.tick, 0, {}, {}};
        for (auto const& [anode, share] : share_out(input)) {
            if (anode != only_.value_or(anode)) {
                continue;
            }
            wirespeed_result* made = nullptr;
            check(wirespeed_process(engine_.get(), share.get(), &made));
            std::unique_ptr<wirespeed_result, decltype(&wirespeed_result_destroy)> const result(
                made, wirespeed_result_destroy);
            take(*wirespeed_result_charge(made), anode, output);
        }
        if (output.traces.empty() && only_ && has_samples(input)) {
            throw std::runtime_error("the frame has no channel of anode " + std::to_string(*only_));
        }
        return output;
    }

  private:
    static bool has_samples(Input const& input)
    {
        return std::any_of(input.traces.begin(), input.traces.end(),
                           [](InputTrace const& trace) { return !trace.adc->empty(); });
    }

    std::map<int, std::shared_ptr<wirespeed_frame>> share_out(Input const& input) const
    {
        std::map<int, std::shared_ptr<wirespeed_frame>> shares;
        auto const share_of = [&](int channel) {
            std::int32_t anode = 0;
            check(wirespeed_engine_anode_of(engine_.get(), channel, &anode));
            if (!shares[anode]) {
                wirespeed_frame* made = nullptr;
                check(wirespeed_frame_create(input.ident, 0, input.tick, &made));
                shares[anode].reset(made, wirespeed_frame_destroy);
            }
            return shares[anode].get();
        };
        for (InputTrace const& trace : input.traces) {
            check(wirespeed_frame_add_float(share_of(trace.channel), trace.channel, trace.tbin, trace.adc->size(),
                                            trace.adc->data()));
        }
        for (auto const& [name, channels] : input.masks) {
            for (auto const& [channel, spans] : channels) {
                for (auto const& [first, end] : spans) {
                    check(wirespeed_frame_add_mask(share_of(channel), name.c_str(), {channel, first, end}));
                }
            }
        }
        return shares;
    }

    void take(wirespeed_charge const& charge, int anode, Output& output) const
    {
        std::for_each_n(charge.masks, charge.mask_count, [&](wirespeed_mask const& mask) {
            std::for_each_n(mask.spans, mask.span_count, [&](wirespeed_span const& span) {
                output.masks[mask.name][span.channel].emplace_back(span.first_tick, span.end_tick);
            });
        });
        if (charge.rows == 0) {
            return;
        }
        if (charge.noise == nullptr) {
            throw std::runtime_error(R"(the engine needs the option "wiener")");
        }
        if (!output.traces.empty() && charge.time_ns != output.time_shift) {
            throw std::runtime_error(
                "the anodes' traces begin at different ticks, so once resampled they fit no one frame");
        }
        output.tick = charge.tick_ns;
        output.time_shift = charge.time_ns;
        output.traces[anode] = traces_of(charge);
    }

    std::vector<OutputTrace> traces_of(wirespeed_charge const& charge) const
    {
        std::vector<OutputTrace> traces;
        auto const add = [&](int row, int first_column, int ticks) -> OutputTrace& {
            return traces.emplace_back(OutputTrace{charge.channels[row], charge.first_tick + first_column,
                                                   std::vector<float>(ticks), std::vector<float>(ticks),
                                                   charge.noise[row]});
        };
        for (int row = 0; row < charge.rows && !is_sparse_; ++row) {
            add(row, 0, charge.ticks);
        }
        std::size_t sample = 0;
        std::for_each_n(charge.rois, charge.roi_count, [&](wirespeed_roi const& roi) {
            OutputTrace& trace = is_sparse_ ? add(roi.row, roi.first_column, roi.ticks) : traces[roi.row];
            int const offset = is_sparse_ ? 0 : roi.first_column;
            std::copy_n(charge.gauss + sample, roi.ticks, trace.gauss.begin() + offset);
            std::copy_n(charge.wiener + sample, roi.ticks, trace.wiener.begin() + offset);
            sample += roi.ticks;
        });
        return traces;
    }

    std::shared_ptr<wirespeed_engine> engine_;
    std::optional<int> only_;
    bool is_sparse_;
};

} // namespace wirespeed::wire_cell
