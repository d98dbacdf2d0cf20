#include "core/check.hpp"
#include "detector/detector.hpp"
#include "engine/processor.hpp"
#include "io/dense_frame.hpp"
#include "io/raw/fragments.hpp"
#include "native/bindings.hpp"
#include "runtime/devices.hpp"
#include "workflows/sizing/tuned.hpp"

#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/unique_ptr.h>

namespace wirespeed::python {
namespace {

using namespace nb::literals;
using SharedCharge = std::shared_ptr<ChargeFrame>;

Options with_settings(std::filesystem::path const& path, std::string const& device)
{
    Options options{.device = device};
    if (!path.empty()) {
        Tuned const tuned = read_tuned(path);
        options.tuned_for = tuned.product;
        node::Feeding unused;
        apply_settings(tuned.settings, options, unused);
    }
    return options;
}

void bind_options(nb::module_& module)
{
    nb::enum_<Precision>(module, "Precision").value("auto", Precision::automatic).value("fp32", Precision::fp32);
    nb::class_<GpuSettings>(module, "GpuSettings")
        .def_rw("memory_bytes", &GpuSettings::memory_bytes)
        .def_rw("streams", &GpuSettings::streams)
        .def_rw("frames_in_flight", &GpuSettings::frames_in_flight)
        .def_rw("copy_streams", &GpuSettings::copy_streams);
    nb::class_<Options>(module, "Options")
        .def_rw("detector", &Options::detector)
        .def_rw("anode", &Options::anode)
        .def_rw("preset", &Options::preset)
        .def_rw("model", &Options::model)
        .def_rw("precision", &Options::precision)
        .def_rw("wiener", &Options::wiener)
        .def_rw("gpu", &Options::gpu)
        .def_rw("threads", &Options::threads);
    module.def(
        "options",
        [](std::string const& device, std::optional<std::filesystem::path> const& settings) {
            return with_settings(settings.value_or(""), device);
        },
        "device"_a, "settings"_a.none());
}

NumpyArray dense(ChargeFrame const& frame)
{
    auto const samples = [&] {
        nb::gil_scoped_release const unlocked;
        return std::make_shared<Matrix<float> const>(frame.dense());
    }();
    return view_of(Samples::of(samples->view()), samples);
}

/// The frame is written to files as it is, so its arrays must not change.
nb::dict arrays_of(SharedCharge const& frame)
{
    nb::dict arrays;
    arrays["rois"] = view_of(reinterpret_cast<std::int32_t const*>(frame->rois.data()), {frame->rois.size(), 3}, frame);
    for (auto const& [name, values] : {std::pair("roi_charge", &frame->charge),
                                       {"thresholds", &frame->thresholds},
                                       {"roi_wiener", &frame->wiener},
                                       {"noise", &frame->noise}}) {
        arrays[name] = view_of(values->data(), {values->size()}, frame);
    }
    for (auto const& [name, array] : arrays) {
        array.attr("setflags")("write"_a = false);
    }
    arrays["warnings"] = nb::cast(frame->warnings);
    return arrays;
}

using Fragment = nb::ndarray<std::uint8_t const, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// A frame under way, with all that it borrows.
struct Pending {
    SampleArray array;
    std::vector<Fragment> fragments;
    Taps taps;
    std::optional<PendingFrame> frame;
};

std::unique_ptr<Pending> submit(Processor& processor, nb::handle header, SampleArray const& adc, bool gives_stages)
{
    FrameInfo const info = info_of(header);
    Samples const samples = samples_of(adc);
    auto pending = std::make_unique<Pending>(Pending{.array = adc});
    nb::gil_scoped_release const unlocked;
    if (!samples.is_on_card() && looks_like_charge(samples)) {
        refuse("the samples are charge already, not ADC counts");
    }
    pending->frame = processor.submit(info, samples, gives_stages ? &pending->taps : nullptr);
    return pending;
}

std::unique_ptr<Pending> submit_fragments(Processor& processor, std::vector<Fragment> const& fragments,
                                          raw::ChannelMap const& map, bool gives_stages)
{
    auto pending = std::make_unique<Pending>(Pending{.fragments = fragments});
    nb::gil_scoped_release const unlocked;
    std::vector<Bytes> contents(fragments.size());
    std::ranges::transform(fragments, contents.begin(),
                           [](Fragment const& each) { return std::as_bytes(std::span(each.data(), each.size())); });
    raw::PackedFrame const packed = raw::index_fragments(contents, map);
    pending->frame = processor.submit(packed.info, packed.samples, gives_stages ? &pending->taps : nullptr);
    return pending;
}

nb::tuple result_of(Pending& pending)
{
    PendingFrame frame = std::move(pending.frame.value()); // with the GIL, so that only one thread gets it
    SharedCharge const charge = [&] {
        nb::gil_scoped_release const unlocked;
        return std::make_shared<ChargeFrame>(frame.get());
    }();
    nb::dict stages;
    for (auto& [name, array] : pending.taps) {
        stages[name.c_str()] = to_numpy(std::move(array));
    }
    return nb::make_tuple(charge, stages);
}

raw::ChannelMap channel_map(Processor const& processor, std::optional<std::filesystem::path> const& name)
{
    if (name) {
        return raw::read_channel_map(*name);
    }
    auto const own = processor.read_channel_map();
    if (!own) {
        refuse("the detector {} names no channel map, so give one", processor.detector().description().name);
    }
    return *own;
}

auto dense_on_card(Processor& processor, ChargeFrame const& frame, int card)
{
    std::shared_ptr<float> const samples = [&] {
        nb::gil_scoped_release const unlocked;
        return processor.dense_on_card(frame, card);
    }();
    return nb::ndarray<nb::array_api, float>(
        samples.get(), {static_cast<std::size_t>(frame.rows()), static_cast<std::size_t>(frame.ticks)},
        keeper_of(samples), {}, nb::dtype<float>(), nb::device::cuda::value, card);
}

} // namespace

void bind_chain(nb::module_& module)
{
    bind_options(module);
    nb::class_<ChargeFrame>(module, "Charge")
        .def_ro("ticks", &ChargeFrame::ticks)
        .def("fields", [](ChargeFrame const& frame) { return fields_of(frame.info); })
        .def("arrays", arrays_of)
        .def("dense", dense);

    nb::class_<Pending>(module, "Pending").def("result", result_of);
    nb::class_<raw::ChannelMap>(module, "ChannelMap").def_prop_ro("path", [](raw::ChannelMap const& map) {
        return map.file.path;
    });

    nb::class_<Processor>(module, "Processor")
        .def(nb::init<Options const&>(), ReleasesGil())
        .def("submit", submit)
        .def("submit_fragments", submit_fragments)
        .def("channel_map", channel_map, nb::arg().none(), ReleasesGil())
        .def("dense_on_card", dense_on_card)
        .def("channels", &Processor::channels)
        .def("tick_ns", [](Processor const& self) { return self.detector().description().recorded_tick(); })
        .def("device_names", &Processor::device_names)
        .def("frames_in_flight", &Processor::frames_in_flight)
        .def("provenance", &Processor::provenance, ReleasesGil());

    nb::class_<DeviceInfo>(module, "DeviceInfo")
        .def_ro("name", &DeviceInfo::name)
        .def_ro("product", &DeviceInfo::product)
        .def_ro("memory_bytes", &DeviceInfo::memory_bytes)
        .def_ro("obstacle", &DeviceInfo::obstacle);
    module.def("list_devices", list_devices, ReleasesGil());
}

} // namespace wirespeed::python
