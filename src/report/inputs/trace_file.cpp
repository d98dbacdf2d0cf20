#include "core/check.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "report/inputs/activity.hpp"
#include "report/inputs/readers.hpp"

#include <nlohmann/json.hpp>

namespace wirespeed::report {
namespace {

class TraceReader {
  public:
    void read(nlohmann::json const& event)
    {
        std::string const phase = event.value("ph", "");
        std::string const track =
            event.value("pid", nlohmann::json()).dump() + " " + event.value("tid", nlohmann::json()).dump();
        nlohmann::json const& given =
            event.contains("args") && event["args"].is_object() ? event["args"] : no_arguments_;
        if (phase == "M" && event.value("name", "") == "thread_name") {
            track_names_[track] = given.value("name", "");
        } else if (phase == "X" || phase == "B") {
            double const start = event.at("ts").get<double>() * 1e-6;
            Slice slice{event.value("name", ""),
                        event.value("cat", ""),
                        track,
                        given.value("device", nlohmann::json()).dump(),
                        {start, start + std::max(event.value("dur", 0.0), 0.0) * 1e-6},
                        given.value("bytes", 0.0)};
            (phase == "X" ? slices_ : open_[track]).push_back(std::move(slice));
        } else if (phase == "E" && !open_[track].empty()) {
            Span& span = slices_.emplace_back(std::move(open_[track].back())).span;
            span.end = std::max(span.start, event.at("ts").get<double>() * 1e-6);
            open_[track].pop_back();
        }
    }

    /// \param cards  PyTorch's "deviceProperties", or null
    node::Run finish(nlohmann::json const& cards)
    {
        // PyTorch repeats the host's ranges on the GPU's tracks, and marks the whole of its own session.
        std::erase_if(slices_, [](Slice const& slice) {
            return slice.category == "gpu_user_annotation" || slice.category == "Trace";
        });
        if (slices_.empty()) {
            refuse("it is a trace, but has no event with a duration");
        }
        node::Run run;
        run.source = "profile";
        double const origin =
            std::ranges::min_element(slices_, {}, [](Slice const& slice) { return slice.span.start; })->span.start;
        std::map<int, Activity> gpus;
        for (Slice& slice : slices_) {
            slice.span = {slice.span.start - origin, slice.span.end - origin};
            if (slice.category == "cuda_profiler_range") { // the profiler spreads them evenly over its session
                gpus[static_cast<int>(std::strtol(slice.track.c_str(), nullptr, 10))].why_untimed =
                    "the trace has its kernels' counters from CUPTI, but not their times";
                continue;
            }
            bool const on_device =
                slice.category == "device" || slice.category == "kernel" || slice.category.starts_with("gpu_mem");
            std::string const name = slice.category == "gpu_memcpy" ? copy_name(slice.name) : slice.name;
            run.add_stage(call_of(name, on_device, slice.span, slice.bytes));
            if (on_device && !name.starts_with("copy ")) {
                gpus[device_of(slice)].kernels.push_back(slice.span);
            }
        }
        for (auto& [index, activity] : gpus) {
            activity.info.index = index;
            for (nlohmann::json const& card : cards) {
                activity.info.name = card.value("id", -1) == index ? card.value("name", "") : activity.info.name;
            }
            std::move(activity).add_to(run);
        }
        return run;
    }

  private:
    struct Slice {
        std::string name;
        std::string category;
        std::string track;
        std::string device; ///< as JSON
        Span span;
        double bytes;
    };

    static std::string copy_name(std::string const& pytorchs)
    {
        if (pytorchs.find("HtoD") != std::string::npos) {
            return "copy in";
        }
        return pytorchs.find("DtoH") != std::string::npos ? "copy out" : "copy within";
    }

    /// PyTorch has it among the arguments, and we in the track's name: "cuda:1 stream 0".
    int device_of(Slice const& slice)
    {
        std::string const& track = track_names_[slice.track];
        std::string const number = slice.device != "null" ? slice.device : track.substr(track.find(':') + 1);
        return static_cast<int>(std::strtol(number.c_str(), nullptr, 10));
    }

    nlohmann::json const no_arguments_ = nlohmann::json::object();
    std::vector<Slice> slices_;
    std::map<std::string, std::vector<Slice>> open_; ///< by track
    std::map<std::string, std::string> track_names_;
};

} // namespace

std::optional<node::Run> read_trace(std::string_view text)
{
    bool const is_bare = trimmed(text).starts_with('[') && trimmed(trimmed(text).substr(1)).starts_with('{');
    bool const is_wrapped = trimmed(text).starts_with('{') && text.find("\"traceEvents\"") != std::string_view::npos;
    if (!is_bare && !is_wrapped) {
        return std::nullopt;
    }
    TraceReader reader;
    // Each event is dropped once it has been read, since the whole tree would be ten times the size of the file.
    auto const take = [&](int depth, nlohmann::json::parse_event_t step, nlohmann::json& value) {
        require(depth < most_nesting, "nesting this deep");
        bool const is_event =
            step == nlohmann::json::parse_event_t::object_end && depth == (is_bare ? 1 : 2) && value.contains("ph");
        if (is_event) {
            reader.read(value);
        }
        return !is_event;
    };
    try {
        nlohmann::json const rest = nlohmann::json::parse(text, take);
        return reader.finish(is_wrapped ? rest.value("deviceProperties", nlohmann::json()) : nlohmann::json());
    } catch (nlohmann::json::exception const& error) {
        refuse("the trace is damaged: {:.200}", error.what());
    }
}

} // namespace wirespeed::report
