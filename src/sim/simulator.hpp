#pragma once

#include "core/frame.hpp"
#include "sim/induction.hpp"
#include "sim/noise.hpp"

#include <vector>

namespace wirespeed::sim {

struct Readout {
    double start_time; ///< ns
    int ticks;

    /// Whether charge that crosses the response plane before the start is seen, as it is in a real detector.
    /// Wire-Cell leaves it out.
    bool sees_earlier_charge = true;
};

/// What may change from one frame to the next.
struct Conditions {
    std::uint64_t seed = 0;
    int event = 0;
    double noise_scale = 1;
    double dead_fraction = 0; ///< of the channels, drawn at random, which give their baseline alone
};

/// Turns depos into one anode's ADC counts and its true charge. Results do not depend on the number of threads.
class Simulator {
  public:
    /// `detector` must outlive this.
    Simulator(Detector const& detector, int anode_ident, Readout const& readout);

    Anode const& anode() const { return anode_; }
    Readout const& readout() const { return readout_; }
    SimulationSettings const& settings() const { return settings_; }
    std::vector<Volume> const& volumes() const { return volumes_; }

    /// Of both kinds of frame. Its channels ascend.
    FrameInfo const& info() const { return info_; }

    /// From the response plane to the wires.
    double transit_time() const { return field_.origin / field_.speed; }

    std::vector<Cloud> drift(std::span<Depo const> depos) const { return sim::drift(depos, volumes_, settings_); }

    Matrix<std::int16_t> digitise(std::span<Cloud const> clouds, Conditions const& conditions, Threads& threads) const;

    /// What perfect signal processing would give, in electrons per tick: no response and no noise, but its blur.
    Matrix<float> truth(std::span<Cloud const> clouds, Threads& threads) const;

  private:
    Anode const& anode_;
    Readout readout_;
    SimulationSettings const& settings_;
    Electronics const& electronics_;
    FieldResponse const& field_;
    std::vector<Volume> volumes_;
    int lead_ticks_;
    RealFft fft_;
    std::vector<Induction> inductions_;
    std::vector<Noise> noises_;
    FrameInfo info_;
    std::vector<int> frame_rows_; ///< for each row of the anode
};

/// Refuses a detector that is described for processing only.
SimulationSettings const& simulation_of(Detector const& detector);

/// Those in front of an anode.
std::vector<Volume> volumes_of(Detector const& detector, Anode const& anode);

} // namespace wirespeed::sim
