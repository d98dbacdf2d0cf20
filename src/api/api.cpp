#include "api/traces.hpp"
#include "api/wirespeed.h"
#include "core/check.hpp"
#include "core/installation.hpp"
#include "core/limits.hpp"
#include "core/log.hpp"
#include "detector/detector.hpp"
#include "engine/options_json.hpp"
#include "io/raw/fragments.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

// NOLINTBEGIN(readability-identifier-naming): they are named in C

struct wirespeed_engine {
    explicit wirespeed_engine(wirespeed::Options const& options) : processor(options) {}

    wirespeed::Processor processor;
    std::string provenance = processor.provenance();
    std::mutex map_mutex;
    std::shared_ptr<wirespeed::raw::ChannelMap const> map; ///< read when the first fragments come
};

struct wirespeed_frame {
    wirespeed::FrameInfo info;
    std::vector<wirespeed::AdcTrace> traces;
};

struct wirespeed_result {
    explicit wirespeed_result(wirespeed::ChargeFrame given) : frame(std::move(given))
    {
        static_assert(sizeof(wirespeed_roi) == sizeof(wirespeed::Roi));
        static_assert(sizeof(wirespeed_span) == sizeof(wirespeed::MaskedSpan));
        for (wirespeed::ChannelMask const& mask : frame.info.masks) {
            masks.push_back(
                {mask.name.c_str(), mask.spans.size(), reinterpret_cast<wirespeed_span const*>(mask.spans.data())});
        }
        std::ranges::transform(frame.warnings, std::back_inserter(warnings),
                               [](std::string const& text) { return text.c_str(); });
        view = {.time_ns = frame.info.time_ns,
                .tick_ns = frame.info.tick_ns,
                .number = frame.info.number,
                .first_tick = frame.info.first_tick,
                .ticks = frame.ticks,
                .rows = frame.rows(),
                .channels = frame.info.channels.data(),
                .thresholds = frame.thresholds.data(),
                .noise = frame.has_wiener() ? frame.noise.data() : nullptr,
                .roi_count = frame.rois.size(),
                .rois = reinterpret_cast<wirespeed_roi const*>(frame.rois.data()),
                .sample_count = frame.charge.size(),
                .gauss = frame.charge.data(),
                .wiener = frame.has_wiener() ? frame.wiener.data() : nullptr,
                .mask_count = masks.size(),
                .masks = masks.data(),
                .warning_count = warnings.size(),
                .warnings = warnings.data()};
    }

    wirespeed::ChargeFrame frame;
    std::vector<wirespeed_mask> masks;
    std::vector<char const*> warnings;
    wirespeed_charge view{};
};

// NOLINTEND(readability-identifier-naming)

namespace wirespeed {
namespace {

/// It owns no memory, so that a lack of memory can be told too.
thread_local std::array<char, 4096> last_error{};

wirespeed_status failed(wirespeed_status status, std::string_view message) noexcept
{
    last_error[message.copy(last_error.data(), last_error.size() - 1)] = 0;
    return status;
}

wirespeed_status guarded(auto const& work) noexcept
{
    try {
        work();
        return WIRESPEED_OK;
    } catch (SetupError const& error) {
        return failed(WIRESPEED_BAD_SETUP, error.what());
    } catch (InputError const& error) {
        return failed(WIRESPEED_BAD_INPUT, error.what());
    } catch (std::exception const& error) {
        return failed(WIRESPEED_FAILED, error.what());
    } catch (...) {
        return failed(WIRESPEED_FAILED, "a library failed without saying why");
    }
}

template <class T>
T& required(T* pointer, std::string_view name)
{
    if (pointer == nullptr) {
        refuse("the argument \"{}\" is null", name);
    }
    return *pointer;
}

/// Sets `*handle` to what `make()` gives, or to null if that fails.
wirespeed_status create(auto** handle, std::string_view name, auto const& make) noexcept
{
    return guarded([&] {
        required(handle, name) = nullptr;
        *handle = make();
    });
}

template <class T>
wirespeed_status add_trace(wirespeed_frame* frame, std::int32_t channel, std::int32_t first_tick, std::size_t ticks,
                           T const* adc) noexcept
{
    return guarded([&] {
        check_range("a trace's length", static_cast<double>(ticks), 0, most_frame_samples);
        MatrixView<T const> const row(ticks > 0 ? &required(adc, "adc") : adc, 1, static_cast<int>(ticks));
        required(frame, "frame").traces.push_back({channel, first_tick, Samples::of(row)});
    });
}

raw::ChannelMap const& channel_map_in(wirespeed_engine& engine)
{
    std::scoped_lock const lock(engine.map_mutex);
    engine.map = engine.map ? engine.map : engine.processor.read_channel_map();
    if (!engine.map) {
        refuse("fragments need a channel map, but the detector's description names none");
    }
    return *engine.map;
}

} // namespace
} // namespace wirespeed

using wirespeed::create;
using wirespeed::guarded;
using wirespeed::required;

int32_t wirespeed_interface_version()
{
    return WIRESPEED_INTERFACE_VERSION;
}

char const* wirespeed_version()
{
    return wirespeed::version().data(); // a literal, so it ends in a zero
}

char const* wirespeed_last_error()
{
    return wirespeed::last_error.data();
}

void wirespeed_on_warning(void (*callback)(void* context, char const* message), void* context)
{
    auto const handler = [=](std::string_view message) { callback(context, std::string(message).c_str()); };
    guarded([&] { wirespeed::set_warning_handler(callback != nullptr ? handler : wirespeed::WarningHandler()); });
}

wirespeed_status wirespeed_engine_create(char const* options, wirespeed_engine** engine)
{
    return create(engine, "engine", [&] {
        return wirespeed::as_setup(
            [&] { return new wirespeed_engine(wirespeed::parse_options(options != nullptr ? options : "{}")); });
    });
}

void wirespeed_engine_destroy(wirespeed_engine* engine)
{
    delete engine;
}

char const* wirespeed_engine_provenance(wirespeed_engine const* engine)
{
    return engine != nullptr ? engine->provenance.c_str() : nullptr;
}

wirespeed_status wirespeed_engine_anode_of(wirespeed_engine const* engine, int32_t channel, int32_t* anode)
{
    return guarded(
        [&] { required(anode, "anode") = required(engine, "engine").processor.detector().ident_of(channel); });
}

wirespeed_status wirespeed_frame_create(int32_t number, double time_ns, double tick_ns, wirespeed_frame** frame)
{
    return create(frame, "frame", [&] {
        if (!std::isfinite(time_ns)) {
            wirespeed::refuse("the frame's time is {}", time_ns);
        }
        return new wirespeed_frame{{number, time_ns, tick_ns}};
    });
}

void wirespeed_frame_destroy(wirespeed_frame* frame)
{
    delete frame;
}

wirespeed_status wirespeed_frame_add_int16(wirespeed_frame* frame, int32_t channel, int32_t first_tick, size_t ticks,
                                           int16_t const* adc)
{
    return wirespeed::add_trace(frame, channel, first_tick, ticks, adc);
}

wirespeed_status wirespeed_frame_add_float(wirespeed_frame* frame, int32_t channel, int32_t first_tick, size_t ticks,
                                           float const* adc)
{
    return wirespeed::add_trace(frame, channel, first_tick, ticks, adc);
}

wirespeed_status wirespeed_frame_add_mask(wirespeed_frame* frame, char const* name, wirespeed_span span)
{
    return guarded([&] {
        std::vector<wirespeed::ChannelMask>& masks = required(frame, "frame").info.masks;
        auto const known =
            std::ranges::find(masks, std::string_view(&required(name, "name")), &wirespeed::ChannelMask::name);
        (known != masks.end() ? *known : masks.emplace_back(wirespeed::ChannelMask{name}))
            .spans.push_back({span.channel, span.first_tick, span.end_tick});
    });
}

wirespeed_status wirespeed_process(wirespeed_engine* engine, wirespeed_frame const* frame, wirespeed_result** result)
{
    return create(result, "result", [&] {
        wirespeed::Processor& processor = required(engine, "engine").processor;
        auto const& [info, traces] = required(frame, "frame");
        wirespeed::DenseFrame const adc = join_traces(info, traces, processor.host_memory());
        return new wirespeed_result(processor.process(adc.info, adc.samples));
    });
}

wirespeed_status wirespeed_process_fragments(wirespeed_engine* engine, size_t count, void const* const* fragments,
                                             size_t const* sizes, wirespeed_result** result)
{
    return create(result, "result", [&] {
        auto const& map =
            wirespeed::as_setup([&]() -> auto const& { return wirespeed::channel_map_in(required(engine, "engine")); });
        std::vector<wirespeed::Bytes> contents;
        for (std::size_t index = 0; index < count; ++index) {
            auto const* const start = static_cast<std::byte const*>((&required(fragments, "fragments"))[index]);
            contents.emplace_back(&required(start, "fragments[i]"), (&required(sizes, "sizes"))[index]);
        }
        wirespeed::raw::PackedFrame const adc = wirespeed::raw::index_fragments(contents, map);
        return new wirespeed_result(engine->processor.process(adc.info, adc.samples));
    });
}

wirespeed_charge const* wirespeed_result_charge(wirespeed_result const* result)
{
    return result != nullptr ? &result->view : nullptr;
}

void wirespeed_result_destroy(wirespeed_result* result)
{
    delete result;
}
