#pragma once

#include "core/recent_cache.hpp"
#include "sim/events.hpp"

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

namespace wirespeed {

/// Deposits, given or generated, to ADC frames and true charge.
struct SimulationJob {
    std::string detector = "pdhd";
    std::optional<int> anode;                           ///< if not given: those that the depos reach, or else the first
    bool is_every_anode = false;                        ///< in place of that
    std::filesystem::path output;                       ///< a frame file, or a raw file if its name is like one
    std::shared_ptr<raw::ChannelMap const> channel_map; ///< for a raw file, in place of the description's
    std::filesystem::path truth;                        ///< optional
    std::filesystem::path depos;                        ///< if not given, events are generated

    int events = 1;
    sim::EventKind kind = sim::EventKind::mixed;
    double occupancy = 1;

    std::uint64_t seed = 1;
    double noise_scale = 1;
    double dead_fraction = 0;
    double noisy_fraction = 0;
    double coherent_scale = 0;
    sim::Faults faults;
    bool sees_earlier_charge = true; ///< these two as sim::Readout has them
    bool is_resampled = true;
    std::optional<int> ticks;         ///< or else the description's
    std::optional<double> start_time; ///< ns; likewise
    int threads = 0;

    /// Called after each frame, with the number so far.
    std::function<void(int frames)> on_progress;
};

struct SimulationResult {
    int frames = 0;
    std::size_t depos = 0;         ///< that reached an anode
    double simulating_seconds = 0; ///< without setting up, reading and writing
};

/// One event. Both frames have every channel of its anodes, ascending.
struct SimulatedEvent {
    template <class T>
    struct Frame {
        FrameInfo info;
        Matrix<T> samples;
    };

    Frame<std::int16_t> adc;
    std::optional<Frame<float>> truth;
    std::vector<Depo> depos;
};

/// A job's events, one at a time and in memory. It writes none of the job's files.
class Simulation {
  public:
    Simulation(SimulationJob job, bool gives_truth);

    std::optional<SimulatedEvent> next();

    /// The same, one anode at a time; each of the event's depos comes with one of them. False if there is no more.
    bool next(std::function<void(SimulatedEvent anode)> const& take);

    SimulationResult const& result() const { return result_; }
    Threads& threads() { return threads_; }
    Detector const& detector() const { return detector_; }

    /// As a JSON object, for the events so far.
    std::string provenance() const;

  private:
    std::vector<int> chosen_anodes() const;
    std::vector<int> anodes_reached(DepoSet const& set) const;
    std::shared_ptr<sim::Simulator const> simulator(int ident);
    SimulatedEvent record(sim::Simulator const& anode, DepoSet const& set);

    SimulationJob job_;
    bool gives_truth_;
    Detector detector_;
    Threads threads_;
    std::optional<DepoReader> depos_;
    std::optional<FileIdentity> depo_file_;
    RecentCache<int, sim::Simulator const> simulators_{8}; ///< by ident; each holds some 20 MB
    SimulationResult result_;
};

SimulationResult simulate(SimulationJob const& job);

} // namespace wirespeed
