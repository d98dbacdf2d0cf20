#pragma once

#include "engine/processor.hpp"
#include "files/frame_reader.hpp"
#include "io/dense_frame.hpp"
#include "node/load/generator.hpp"

namespace wirespeed {

/// A few frames to go round among, with what the chain makes of them.
struct BenchFrames {
    /// \param input  a frame file; if empty, cosmic rays are simulated
    BenchFrames(Processor& processor, std::filesystem::path const& input, ReadOptions const& read);

    std::vector<DenseFrame> adc;
    std::vector<ChargeFrame> expected;

    /// How long the detector takes to produce one.
    double readout_s() const;
};

/// The chain as the system under a load: from ADC in the device's own host memory to ROIs in host memory.
class LoadedChain {
  public:
    /// Warms it up. Both references must outlive this.
    /// \param feeding  with 0 workers for as many as keep the devices busy
    LoadedChain(Processor& processor, BenchFrames const& frames, node::Feeding feeding);

    node::Feeding const& feeding() const { return feeding_; }

    /// Frames a second, from the warm-up.
    double rough_rate() const { return rough_rate_; }

    /// One result in 17 is compared with the expected one, and a difference fails its worker.
    node::LoadLog run(node::LoadRules const& rules);

  private:
    void work(std::span<std::int64_t const> samples);

    Processor& processor_;
    BenchFrames const& frames_;
    node::Feeding feeding_;
    std::vector<DenseFrame> near_device_;
    double rough_rate_ = 0;
};

} // namespace wirespeed
