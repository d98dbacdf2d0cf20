#include "workflows/simulate.hpp"

#include "chain/outputs.hpp"
#include "chain/provenance.hpp"
#include "core/check.hpp"
#include "core/log.hpp"
#include "core/masks.hpp"
#include "core/scope.hpp"
#include "io/frame_writer.hpp"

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

    void write(FrameWriter& writer, int number)
    {
        Matrix<T> samples(static_cast<int>(rows_.size()), parts_.front().columns());
        info_.number = number;
        info_.channels.clear();
        for (auto const& [channel, row] : rows_) {
            std::ranges::copy(row, samples[static_cast<int>(info_.channels.size())].begin());
            info_.channels.push_back(channel);
        }
        writer.append(writer.encode(info_, Samples::of(std::as_const(samples).view())));
    }

  private:
    FrameInfo info_;
    std::vector<Matrix<T>> parts_;
    std::map<int, std::span<T const>> rows_;
};

class Simulation {
  public:
    explicit Simulation(SimulationJob const& job)
        : job_(job), detector_(read_description(job.detector)), threads_(job.threads), adc_(job.output)
    {
        if (!job.truth.empty()) {
            truth_.emplace(job.truth);
        }
    }

    SimulationResult run()
    {
        if (job_.depos.empty()) {
            sim::Simulator const& only = simulator(first_anode());
            for (int event = 0; event < job_.events; ++event) {
                add_frame({event, sim::generate_event(only, job_.kind, job_.occupancy, job_.seed, event)},
                          {first_anode()});
            }
        } else {
            DepoReader reader(job_.depos);
            while (std::optional<DepoSet> const set = reader.next()) {
                add_frame(*set, anodes_reached(*set));
            }
        }
        nlohmann::json const record = provenance();
        commit_with_provenance(adc_, job_.output, record);
        if (truth_) {
            commit_with_provenance(*truth_, job_.truth, record);
        }
        return result_;
    }

  private:
    int first_anode() const { return job_.anode.value_or(detector_.anodes().front().ident()); }

    std::vector<int> anodes_reached(DepoSet const& set) const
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
            idents.push_back(first_anode());
        }
        return idents;
    }

    sim::Simulator const& simulator(int ident)
    {
        SimulationSettings const& settings = sim::simulation_of(detector_, ident);
        sim::Readout const readout{job_.start_time.value_or(settings.start_time), job_.ticks.value_or(settings.ticks),
                                   job_.depos.empty(), job_.is_resampled};
        return simulators_.try_emplace(ident, detector_, ident, readout).first->second;
    }

    void add_frame(DepoSet const& set, std::vector<int> const& idents)
    {
        StackedFrame<std::int16_t> adc;
        StackedFrame<float> truth;
        for (int const ident : idents) {
            sim::Simulator const& anode = simulator(ident);
            Clock::time_point const start = Clock::now();
            std::vector<sim::Cloud> const clouds = anode.drift(set.depos);
            sim::Conditions const conditions{job_.seed,          set.number,          job_.noise_scale,
                                             job_.dead_fraction, job_.noisy_fraction, job_.coherent_scale};
            adc.add(anode.adc_info(), anode.digitise(clouds, conditions, threads_));
            if (truth_) {
                truth.add(anode.info(), anode.truth(clouds, threads_), anode.faults(conditions));
            }
            result_.depos += clouds.size();
            result_.simulating_seconds += std::chrono::duration<double>(Clock::now() - start).count();
        }
        threads_.for_each(truth_ ? 2 : 1, [&](int file, int /*slot*/) {
            file == 0 ? adc.write(adc_, set.number) : truth.write(*truth_, set.number);
        });
        ++result_.frames;
        if (job_.on_progress) {
            job_.on_progress(result_.frames);
        }
    }

    nlohmann::json provenance() const
    {
        nlohmann::json record = describe(detector_);
        record.update({{"frames", result_.frames},
                       {"seed", job_.seed},
                       {"noise_scale", job_.noise_scale},
                       {"dead_fraction", job_.dead_fraction},
                       {"noisy_fraction", job_.noisy_fraction},
                       {"coherent_noise", job_.coherent_scale}});
        if (job_.depos.empty()) {
            record["kind"] =
                std::ranges::find(sim::event_kinds(), job_.kind, [](auto const& k) { return k.second; })->first;
            record["occupancy"] = job_.occupancy;
        } else {
            record["depos"] = describe(identify_file(job_.depos));
        }
        return record;
    }

    SimulationJob const& job_;
    Detector detector_;
    Threads threads_;
    FrameWriter adc_;
    std::optional<FrameWriter> truth_;
    std::map<int, sim::Simulator> simulators_;
    SimulationResult result_;
};

} // namespace

SimulationResult simulate(SimulationJob const& job)
{
    check_distinct({job.depos}, {job.output, provenance_path(job.output), job.truth,
                                 job.truth.empty() ? job.truth : provenance_path(job.truth)});
    return Simulation(job).run();
}

} // namespace wirespeed
