#include "workflows/sizing/loaded_chain.hpp"

#include "core/check.hpp"
#include "core/units.hpp"
#include "files/raw/inputs.hpp"
#include "runtime/device.hpp"
#include "sim/events.hpp"
#include "sim/simulator.hpp"

namespace wirespeed {
namespace {

constexpr std::size_t frames_in_rotation = 4;

DenseFrame copy_of(FrameInfo const& info, Samples const& samples, std::pmr::memory_resource* memory)
{
    DenseFrame copy = blank_frame(samples.type, samples.rows, samples.ticks, samples.tick_stride == 1, memory);
    copy.info = info;
    copy_samples(samples, copy.samples);
    return copy;
}

std::vector<DenseFrame> simulated(Processor const& processor)
{
    Detector const& detector = processor.detector();
    int const anode = processor.options().anode.value_or(detector.anodes().front().ident());
    SimulationSettings const& settings = sim::simulation_of(detector, anode);
    sim::Simulator const simulator(detector, anode, {settings.start_time, settings.ticks});
    std::vector<DenseFrame> frames;
    for (int event = 0; frames.size() < frames_in_rotation; ++event) {
        std::vector<Depo> const depos = sim::generate_event(simulator, sim::EventKind::cosmics, 1, 1, event);
        Matrix<std::int16_t> const adc =
            simulator.digitise(simulator.drift(depos), {.seed = 1, .event = event}, processor.threads());
        frames.push_back(copy_of(simulator.adc_info(), Samples::of(adc.view()), std::pmr::get_default_resource()));
    }
    return frames;
}

} // namespace

BenchFrames::BenchFrames(Processor& processor, std::filesystem::path const& input, ReadOptions const& read)
{
    if (input.empty()) {
        adc = simulated(processor);
    } else {
        ReadOptions options = read;
        options.channel_map = raw::channel_map_for({&input, 1}, read.channel_map, processor.detector().description());
        FrameReader reader(input, options);
        for (std::optional<StoredFrame> stored; adc.size() < frames_in_rotation && (stored = reader.next());) {
            adc.push_back(stored->load());
        }
    }
    if (adc.empty()) {
        refuse("{}: it has no frames", input.string());
    }
    for (DenseFrame const& frame : adc) {
        expected.push_back(processor.process(frame.info, frame.samples));
    }
}

double BenchFrames::readout_s() const
{
    double sum = 0;
    for (DenseFrame const& frame : adc) {
        sum += frame.samples.ticks * frame.info.tick_ns / units::s;
    }
    return sum / static_cast<double>(adc.size());
}

LoadedChain::LoadedChain(Processor& processor, BenchFrames const& frames, node::Feeding feeding)
    : processor_(processor), frames_(frames), feeding_(feeding)
{
    bool const is_cpu = processor.device().is_cpu();
    int const devices = static_cast<int>(processor.devices().size());
    if (feeding_.workers == 0) { // a CPU puts all its threads on one frame; a GPU's also have results to check
        feeding_.workers =
            is_cpu ? 1 : std::min(processor.frames_in_flight() + 2 * devices, processor.threads().count());
    }
    while (near_device_.size() < frames.adc.size() * devices) { // a copy for each, on its NUMA node
        DenseFrame const& frame = frames.adc[near_device_.size() % frames.adc.size()];
        near_device_.push_back(copy_of(frame.info, frame.samples, processor.host_memory()));
    }
    work(std::array{std::int64_t(0)}); // here, a refusal reaches the caller as one
    // The first round makes the workspaces and the graphs.
    for (int round = is_cpu ? 1 : 0; round < 2; ++round) {
        node::LoadLog const log = run({.max_duration_s = 1, .queries = is_cpu ? 2 : 100 * devices});
        if (!log.failure.empty()) {
            fail("{}", log.failure);
        }
        rough_rate_ = log.samples_per_s();
    }
}

node::LoadLog LoadedChain::run(node::LoadRules const& rules)
{
    return node::run_load(rules, feeding_, [this](std::span<std::int64_t const> samples) { work(samples); });
}

void LoadedChain::work(std::span<std::int64_t const> samples)
{
    std::vector<AdcFrame> batch;
    for (std::int64_t const sample : samples) {
        DenseFrame const& frame = near_device_[sample % near_device_.size()];
        batch.push_back({frame.info, frame.samples});
    }
    std::vector<ChargeFrame> const results = processor_.process_batch(batch);
    for (std::size_t index = 0; index < samples.size(); ++index) {
        if (samples[index] % 17 == 0 && results[index] != frames_.expected[samples[index] % frames_.expected.size()]) {
            fail("frame {} differs from the first result for the same samples", samples[index]);
        }
    }
}

} // namespace wirespeed
