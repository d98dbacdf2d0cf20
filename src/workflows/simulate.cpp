#include "workflows/simulate.hpp"

#include "core/check.hpp"
#include "core/log.hpp"
#include "core/masks.hpp"
#include "core/scope.hpp"
#include "files/frame_writer.hpp"
#include "files/outputs.hpp"
#include "files/provenance.hpp"
#include "files/raw/record_writer.hpp"

#include <algorithm>
#include <map>

namespace wirespeed {
namespace {

/// The rows of several anodes, in the order of their channels.
template <class T>
class StackedFrame {
  public:
    void add(FrameInfo const& info, Matrix<T> samples, std::vector<ChannelMask> const& masks = {})
    {
        if (parts_.empty()) {
            info_ = info;
        }
        add_masks(info_.masks, masks);
        Matrix<T> const& kept = parts_.emplace_back(std::move(samples));
        for (int row = 0; row < kept.rows(); ++row) {
            rows_[info.channels[row]] = kept[row];
        }
    }

    SimulatedEvent::Frame<T> whole(int number) const
    {
        SimulatedEvent::Frame<T> frame{info_, Matrix<T>(static_cast<int>(rows_.size()), parts_.front().columns())};
        frame.info.number = number;
        frame.info.channels.clear();
        for (auto const& [channel, row] : rows_) {
            std::ranges::copy(row, frame.samples[static_cast<int>(frame.info.channels.size())].begin());
            frame.info.channels.push_back(channel);
        }
        return frame;
    }

  private:
    FrameInfo info_;
    std::vector<Matrix<T>> parts_;
    std::map<int, std::span<T const>> rows_;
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

void write(raw::RecordWriter& writer, SimulatedEvent::Frame<std::int16_t> const& frame)
{
    writer.append(frame.info, frame.samples.view());
}

void write_events(Simulation& simulation, SimulationJob const& job, auto& adc)
{
    std::optional<FrameWriter> truth;
    if (!job.truth.empty()) {
        truth.emplace(job.truth);
    }
    while (std::optional<SimulatedEvent> const event = simulation.next()) {
        simulation.threads().for_each(truth ? 2 : 1, [&](int file, int /*slot*/) {
            file == 0 ? write(adc, event->adc) : write(*truth, *event->truth);
        });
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
    if (depos_) {
        std::optional<DepoSet> const set = depos_->next();
        return set ? std::optional(record(*set, job_.is_every_anode ? chosen_anodes() : anodes_reached(*set)))
                   : std::nullopt;
    }
    int const number = result_.frames;
    if (number == job_.events) {
        return std::nullopt;
    }
    DepoSet set{number};
    for (int const ident : chosen_anodes()) {
        std::ranges::copy(sim::generate_event(simulator(ident), job_.kind, job_.occupancy, job_.seed, number),
                          std::back_inserter(set.depos));
    }
    return record(std::move(set), chosen_anodes());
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

sim::Simulator const& Simulation::simulator(int ident)
{
    SimulationSettings const& settings = sim::simulation_of(detector_, ident);
    sim::Readout const readout{job_.start_time.value_or(settings.start_time), job_.ticks.value_or(settings.ticks),
                               job_.sees_earlier_charge, job_.is_resampled};
    return simulators_.try_emplace(ident, detector_, ident, readout).first->second;
}

SimulatedEvent Simulation::record(DepoSet set, std::vector<int> const& idents)
{
    StackedFrame<std::int16_t> adc;
    StackedFrame<float> truth;
    for (int const ident : idents) {
        sim::Simulator const& anode = simulator(ident);
        Clock::time_point const start = Clock::now();
        std::vector<sim::Cloud> const clouds = anode.drift(set.depos);
        sim::Conditions const conditions{job_.seed,           set.number,          job_.noise_scale, job_.dead_fraction,
                                         job_.noisy_fraction, job_.coherent_scale, job_.faults};
        adc.add(anode.adc_info(), anode.digitise(clouds, conditions, threads_));
        if (gives_truth_) {
            truth.add(anode.info(), anode.truth(clouds, threads_), anode.faults(conditions));
        }
        result_.depos += clouds.size();
        result_.simulating_seconds += std::chrono::duration<double>(Clock::now() - start).count();
    }
    ++result_.frames;
    return {adc.whole(set.number), gives_truth_ ? std::optional(truth.whole(set.number)) : std::nullopt,
            std::move(set.depos)};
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
        raw::RecordWriter adc(job.output, channel_map_of(simulation.detector().description()));
        write_events(simulation, job, adc);
    } else {
        FrameWriter adc(job.output);
        write_events(simulation, job, adc);
    }
    return simulation.result();
}

} // namespace wirespeed
