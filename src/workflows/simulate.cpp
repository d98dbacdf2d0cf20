#include "workflows/simulate.hpp"

#include "core/check.hpp"
#include "core/log.hpp"
#include "core/masks.hpp"
#include "core/scope.hpp"
#include "files/frame_writer.hpp"
#include "files/outputs.hpp"
#include "files/provenance.hpp"
#include "files/raw/record_writer.hpp"
#include "io/dense_frame.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace wirespeed {
namespace {

/// The rows of several anodes, in the order of their channels. It states their longest tick, and rows that are
/// shorter than others end in masked zeros.
template <class T>
SimulatedEvent::Frame<T> stack(std::vector<SimulatedEvent::Frame<T>> const& parts)
{
    FrameInfo info = parts.front().info;
    info.channels.clear();
    std::map<int, std::span<T const>> rows;
    int ticks = 0;
    for (auto const& [own, samples] : parts) {
        info.tick_ns = std::max(info.tick_ns, own.tick_ns);
        ticks = std::max(ticks, samples.columns());
        add_masks(info.masks, own.masks);
        for (int row = 0; row < samples.rows(); ++row) {
            rows[own.channels[row]] = samples[row];
        }
    }
    Matrix<T> samples(static_cast<int>(rows.size()), ticks);
    ChannelMask padding{std::string(bad_mask)};
    for (auto const& [channel, row] : rows) {
        std::ranges::copy(row, samples[static_cast<int>(info.channels.size())].begin());
        info.channels.push_back(channel);
        if (std::ssize(row) < ticks) {
            padding.spans.push_back({channel, static_cast<int>(row.size()), ticks});
        }
    }
    if (!padding.spans.empty()) {
        add_masks(info.masks, {padding});
    }
    return {std::move(info), std::move(samples)};
}

/// Gathers the frames of an event's anodes. It refuses too many before it holds them all.
template <class T>
class Stack {
  public:
    void add(SimulatedEvent::Frame<T> part)
    {
        check_frame_size(rows_ += part.samples.rows(), part.samples.columns());
        parts_.push_back(std::move(part));
    }

    SimulatedEvent::Frame<T> whole() const { return stack(parts_); }

  private:
    std::vector<SimulatedEvent::Frame<T>> parts_;
    std::int64_t rows_ = 0;
};

SimulationJob checked(SimulationJob job)
{
    check_range("the number of events", job.events, 0, 100'000'000);
    check_range("the occupancy", job.occupancy, 0, 100);
    check_range("the noise's scale", job.noise_scale, 0, 1000);
    check_range("the dead fraction", job.dead_fraction, 0, 1);
    check_range("the noisy fraction", job.noisy_fraction, 0, 1);
    check_range("the coherent noise", job.coherent_scale, 0, 1000);
    check_range("the number of ticks", job.ticks.value_or(1), 1, 400'000);
    for (sim::FaultOption const& option : sim::fault_options()) {
        check_range(option.name, job.faults.*option.value, 0, option.most);
    }
    return job;
}

template <class T>
void write(FrameWriter& writer, SimulatedEvent::Frame<T> const& frame)
{
    writer.append(writer.encode(frame.info, Samples::of(frame.samples.view())));
}

/// These two write the next event, and say whether there was one.
bool write_next(Simulation& simulation, FrameWriter& adc, std::optional<FrameWriter>& truth)
{
    std::optional<SimulatedEvent> const event = simulation.next();
    if (event) {
        simulation.threads().for_each(truth ? 2 : 1, [&](int file, int /*slot*/) {
            file == 0 ? write(adc, event->adc) : write(*truth, *event->truth);
        });
    }
    return event.has_value();
}

bool write_next(Simulation& simulation, raw::RecordWriter& adc, std::optional<FrameWriter>& truth)
{
    Stack<float> true_charge;
    bool const is_event = simulation.next([&](SimulatedEvent anode) {
        adc.add(anode.adc.info, anode.adc.samples.view());
        if (anode.truth) {
            true_charge.add(std::move(*anode.truth));
        }
    });
    adc.end_record();
    if (is_event && truth) {
        write(*truth, true_charge.whole());
    }
    return is_event;
}

void write_events(Simulation& simulation, SimulationJob const& job, auto& adc)
{
    std::optional<FrameWriter> truth;
    if (!job.truth.empty()) {
        truth.emplace(job.truth);
    }
    while (write_next(simulation, adc, truth)) {
        if (job.on_progress) {
            job.on_progress(simulation.result().frames);
        }
    }
    nlohmann::json const record = nlohmann::json::parse(simulation.provenance());
    commit_with_provenance(adc, job.output, record);
    if (truth) {
        commit_with_provenance(*truth, job.truth, record);
    }
}

} // namespace

Simulation::Simulation(SimulationJob job, bool gives_truth)
    : job_(checked(std::move(job))), gives_truth_(gives_truth), detector_(read_description(job_.detector)),
      threads_(job_.threads)
{
    if (!job_.depos.empty()) {
        depos_.emplace(job_.depos);
        depo_file_ = identify_file(job_.depos);
    }
}

std::optional<SimulatedEvent> Simulation::next()
{
    Stack<std::int16_t> adc;
    Stack<float> truth;
    std::vector<Depo> depos;
    bool const is_event = next([&](SimulatedEvent anode) {
        adc.add(std::move(anode.adc));
        if (anode.truth) {
            truth.add(std::move(*anode.truth));
        }
        depos.insert(depos.end(), anode.depos.begin(), anode.depos.end());
    });
    if (!is_event) {
        return std::nullopt;
    }
    return SimulatedEvent{adc.whole(), gives_truth_ ? std::optional(truth.whole()) : std::nullopt, std::move(depos)};
}

bool Simulation::next(std::function<void(SimulatedEvent anode)> const& take)
{
    std::optional<DepoSet> set = depos_ ? depos_->next() : DepoSet{result_.frames};
    if (!set || (!depos_ && result_.frames == job_.events)) {
        return false;
    }
    std::vector<int> const idents = depos_ && !job_.is_every_anode ? anodes_reached(*set) : chosen_anodes();
    for (int const ident : idents) {
        std::shared_ptr<sim::Simulator const> const anode = simulator(ident);
        if (!depos_) {
            set->depos = sim::generate_event(*anode, job_.kind, job_.occupancy, job_.seed, set->number);
        }
        SimulatedEvent event = record(*anode, *set);
        if (!depos_ || ident == idents.back()) {
            event.depos = std::exchange(set->depos, {});
        }
        take(std::move(event));
    }
    ++result_.frames;
    return true;
}

std::vector<int> Simulation::chosen_anodes() const
{
    if (job_.anode) {
        return {*job_.anode};
    }
    std::vector<int> idents(job_.is_every_anode ? detector_.anodes().size() : 1);
    std::ranges::transform(std::span(detector_.anodes()).first(idents.size()), idents.begin(), &Anode::ident);
    return idents;
}

std::vector<int> Simulation::anodes_reached(DepoSet const& set) const
{
    std::vector<int> idents;
    for (Anode const& anode : detector_.anodes()) {
        if (anode.ident() == job_.anode.value_or(anode.ident()) &&
            !sim::drift(set.depos, sim::volumes_of(detector_, anode), sim::simulation_of(detector_, anode.ident()))
                 .empty()) {
            idents.push_back(anode.ident());
        }
    }
    if (idents.empty()) {
        warn(fmt::format("no depo of set {} lies in front of {}; its frame is noise alone", set.number,
                         job_.anode ? "that anode" : "an anode"));
        return chosen_anodes();
    }
    return idents;
}

std::shared_ptr<sim::Simulator const> Simulation::simulator(int ident)
{
    SimulationSettings const& settings = sim::simulation_of(detector_, ident);
    sim::Readout const readout{job_.start_time.value_or(settings.start_time), job_.ticks.value_or(settings.ticks),
                               job_.sees_earlier_charge, job_.is_resampled};
    return simulators_.get(ident, [&] { return std::make_shared<sim::Simulator const>(detector_, ident, readout); });
}

SimulatedEvent Simulation::record(sim::Simulator const& anode, DepoSet const& set)
{
    Clock::time_point const start = Clock::now();
    std::vector<sim::Cloud> const clouds = anode.drift(set.depos);
    sim::Conditions const conditions{job_.seed,           set.number,          job_.noise_scale, job_.dead_fraction,
                                     job_.noisy_fraction, job_.coherent_scale, job_.faults};
    SimulatedEvent event{{anode.adc_info(), anode.digitise(clouds, conditions, threads_)}};
    event.adc.info.number = set.number;
    if (gives_truth_) {
        event.truth = {anode.info(), anode.truth(clouds, threads_)};
        event.truth->info.number = set.number;
        event.truth->info.masks = anode.faults(conditions);
    }
    result_.depos += clouds.size();
    result_.simulating_seconds += std::chrono::duration<double>(Clock::now() - start).count();
    return event;
}

std::string Simulation::provenance() const
{
    nlohmann::json record = describe(detector_);
    record.update({{"frames", result_.frames},
                   {"seed", job_.seed},
                   {"noise_scale", job_.noise_scale},
                   {"dead_fraction", job_.dead_fraction},
                   {"noisy_fraction", job_.noisy_fraction},
                   {"coherent_noise", job_.coherent_scale}});
    for (sim::FaultOption const& option : sim::fault_options()) {
        if (job_.faults.*option.value != 0) {
            record["faults"][option.name] = job_.faults.*option.value;
        }
    }
    if (depo_file_) {
        record["depos"] = describe(*depo_file_);
    } else {
        record["kind"] =
            std::ranges::find(sim::event_kinds(), job_.kind, [](auto const& k) { return k.second; })->first;
        record["occupancy"] = job_.occupancy;
    }
    return to_text(record);
}

SimulationResult simulate(SimulationJob const& job)
{
    check_distinct({job.depos}, {job.output, provenance_path(job.output), job.truth,
                                 job.truth.empty() ? job.truth : provenance_path(job.truth)});
    Simulation simulation(job, !job.truth.empty());
    if (raw::names_raw_file(job.output)) {
        raw::RecordWriter adc(job.output,
                              job.channel_map ? job.channel_map : channel_map_of(simulation.detector().description()));
        write_events(simulation, job, adc);
    } else {
        FrameWriter adc(job.output);
        write_events(simulation, job, adc);
    }
    return simulation.result();
}

} // namespace wirespeed
