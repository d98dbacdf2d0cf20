// The Wire-Cell component "WirespeedFilter": raw ADC in, the tags gauss and wiener out. wirespeed.jsonnet has its keys.

#include "adapter.hpp"

#include <WireCellAux/FrameTools.h>
#include <WireCellAux/Logger.h>
#include <WireCellAux/SimpleFrame.h>
#include <WireCellAux/SimpleTrace.h>
#include <WireCellIface/IConfigurable.h>
#include <WireCellIface/IFrameFilter.h>
#include <WireCellIface/ITerminal.h>
#include <WireCellUtil/Exceptions.h>
#include <WireCellUtil/NamedFactory.h>
#include <WireCellUtil/Units.h>

#include <fstream>

namespace wirespeed::wire_cell {

class Filter : public WireCell::Aux::Logger,
               public WireCell::IFrameFilter,
               public WireCell::IConfigurable,
               public WireCell::ITerminal {
  public:
    Filter() : Logger("WirespeedFilter", "wirespeed") {}

    WireCell::Configuration default_configuration() const override
    {
        WireCell::Configuration defaults;
        defaults["options"] = Json::objectValue;
        defaults["anode"] = Json::nullValue;
        defaults["intag"] = "";
        defaults["gauss_tag"] = "gauss";
        defaults["wiener_tag"] = "wiener";
        defaults["numbered"] = true;
        defaults["sparse"] = true;
        defaults["provenance"] = "";
        return defaults;
    }

    void configure(WireCell::Configuration const& given) override
    {
        WireCell::Configuration settings = default_configuration();
        for (std::string const& key : given.getMemberNames()) {
            if (!settings.isMember(key)) {
                stop("there is no key \"" + key + "\"");
            }
            settings[key] = given[key];
        }
        wirespeed_on_warning(
            [](void*, char const* message) { WireCell::Log::logger("wirespeed")->warn("{}", message); }, nullptr);
        try {
            take(settings);
        } catch (std::exception const& error) {
            stop(error.what());
        }
    }

    /// No input ends a stream, as it does after each of LArSoft's events. The engine stays.
    bool operator()(input_pointer const& in, output_pointer& out) override
    {
        try {
            out = in ? frame_of(*in, adapter_.value()(input_of(in))) : nullptr;
        } catch (std::exception const& error) {
            stop("frame " + std::to_string(in->ident()) + ": " + error.what());
        }
        return true;
    }

    void finalize() override { adapter_.reset(); }

  private:
    [[noreturn]] void stop(std::string const& cause) const
    {
        log->error("{}", cause);
        THROW(WireCell::RuntimeError() << WireCell::errmsg{"WirespeedFilter: " + cause});
    }

    void take(WireCell::Configuration settings)
    {
        intag_ = settings["intag"].asString();
        gauss_tag_ = settings["gauss_tag"].asString();
        wiener_tag_ = settings["wiener_tag"].asString();
        is_numbered_ = settings["numbered"].asBool();
        settings["options"]["wiener"] = true;
        adapter_.emplace(Json::writeString(Json::StreamWriterBuilder(), settings["options"]),
                         settings["anode"].isNull() ? std::nullopt : std::optional(settings["anode"].asInt()),
                         settings["sparse"].asBool());
        if (std::string const path = settings["provenance"].asString();
            !path.empty() && !(std::ofstream(path) << adapter_->provenance() << std::endl)) {
            throw std::runtime_error(path + " cannot be written");
        }
    }

    Input input_of(input_pointer const& frame) const
    {
        WireCell::ITrace::vector const all = frame->traces() ? *frame->traces() : WireCell::ITrace::vector();
        WireCell::ITrace::vector const traces =
            intag_.empty() || all.empty() ? all : WireCell::Aux::tagged_traces(frame, intag_);
        if (traces.empty() && !all.empty()) {
            throw std::runtime_error("it has no traces with the tag \"" + intag_ + "\"");
        }
        Input input{frame->ident(), frame->tick() / WireCell::units::ns, {}, frame->masks()};
        for (WireCell::ITrace::pointer const& trace : traces) {
            input.traces.push_back({trace->channel(), trace->tbin(), &trace->charge()});
        }
        return input;
    }

    output_pointer frame_of(WireCell::IFrame const& in, Output output) const
    {
        auto const traces = std::make_shared<WireCell::ITrace::vector>();
        std::map<std::string, std::pair<WireCell::IFrame::trace_list_t, WireCell::IFrame::trace_summary_t>> tagged;
        for (auto& [anode, found] : output.traces) {
            for (auto const& [stem, samples] :
                 {std::pair(gauss_tag_, &OutputTrace::gauss), std::pair(wiener_tag_, &OutputTrace::wiener)}) {
                auto& [positions, summary] = tagged[stem + (is_numbered_ ? std::to_string(anode) : "")];
                for (OutputTrace& each : found) {
                    auto const trace = std::make_shared<WireCell::Aux::SimpleTrace>(each.channel, each.tbin, 0);
                    trace->charge() = std::move(each.*samples);
                    positions.push_back(traces->size());
                    summary.push_back(each.noise);
                    traces->push_back(trace);
                }
            }
        }
        auto const frame = std::make_shared<WireCell::Aux::SimpleFrame>(
            in.ident(), in.time() + output.time_shift * WireCell::units::ns, traces, output.tick * WireCell::units::ns,
            output.masks);
        frame->tag_frame("sigproc");
        for (auto const& [tag, content] : tagged) {
            frame->tag_traces(tag, content.first, content.second);
        }
        return frame;
    }

    std::optional<Adapter> adapter_;
    std::string intag_;
    std::string gauss_tag_;
    std::string wiener_tag_;
    bool is_numbered_ = true;
};

} // namespace wirespeed::wire_cell

WIRECELL_FACTORY(WirespeedFilter, wirespeed::wire_cell::Filter, WireCell::INamed, WireCell::IFrameFilter,
                 WireCell::IConfigurable, WireCell::ITerminal)
