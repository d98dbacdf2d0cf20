#pragma once

#include "core/frame.hpp"
#include "sim/faults.hpp"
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

    /// Whether the ADC has the digitiser's own tick, where that is not the tick of the truth.
    bool is_resampled = true;
};

/// What may change from one frame to the next.
struct Conditions {
    std::uint64_t seed = 0;
    int event = 0;
    double noise_scale = 1;
    double dead_fraction = 0;  ///< of the channels, drawn at random, which give their baseline alone
    double noisy_fraction = 0; ///< likewise, which have ten times the noise
    double coherent_scale = 0; ///< of the noise that a board's channels share, in units of one channel's own
    Faults faults;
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

    /// Of the truth, and of the ADC. Their channels ascend.
    FrameInfo const& info() const { return info_; }
    FrameInfo adc_info() const;

    /// The masks "dead" and "noisy", unless they are empty. The description's bad channels are dead.
    std::vector<ChannelMask> faults(Conditions const& conditions) const;

    /// From the response plane to the wires.
    double transit_time() const { return field_.origin / field_.speed; }

    std::vector<Cloud> drift(std::span<Depo const> depos) const { return sim::drift(depos, volumes_, settings_); }

    Matrix<std::int16_t> digitise(std::span<Cloud const> clouds, Conditions const& conditions, Threads& threads) const;

    /// What perfect signal processing would give, in electrons per tick: no response and no noise, but its blur.
    Matrix<float> truth(std::span<Cloud const> clouds, Threads& threads) const;

  private:
    enum class Health { sound, dead, noisy };

    Health health_of(int channel, Conditions const& conditions) const;
    void add_coherent_noise(int plane, Conditions const& conditions, MatrixView<Complex> spectra,
                            Threads& threads) const;
    void pass_electronics(int plane, Conditions const& conditions, MatrixView<Complex> spectra, Threads& threads) const;
    /// For each of a plane's rows.
    std::vector<std::vector<Disturbance>> disturbances_of(int plane, Conditions const& conditions, int ticks) const;
    /// ADC counts, before they are rounded and cut off.
    std::vector<float> waveform(std::span<Complex const> voltage, double baseline, int ticks) const;
    double counts_per_volt() const;
    int full_scale() const { return (1 << electronics_.adc_bits) - 1; }

    Anode const& anode_;
    Readout readout_;
    SimulationSettings const& settings_;
    Electronics const& electronics_;
    FieldResponse const& field_;
    std::vector<Volume> volumes_;
    TickRatio recording_;
    int lead_ticks_;
    int length_;  ///< of the waveforms, in ticks of the truth
    RealFft fft_; ///< of the same time, as recorded
    std::set<int> const& bad_channels_;
    std::map<int, Calibration> const& calibration_;
    PerPlane<std::vector<std::vector<int>>> groups_; ///< of each plane's rows
    std::vector<Induction> inductions_;
    std::vector<Noise> noises_;
    FrameInfo info_;
    std::vector<int> frame_rows_; ///< for each row of the anode
};

/// Refuses a detector that is described for processing only.
SimulationSettings const& simulation_of(Detector const& detector, int anode_ident);

/// Those in front of an anode.
std::vector<Volume> volumes_of(Detector const& detector, Anode const& anode);

} // namespace wirespeed::sim
