#pragma once

#include "node/record/recorder.hpp"

#include <mutex>

namespace wirespeed::node {

/// A job as it stands.
struct Snapshot {
    struct Card {
        GpuInfo info;
        Readings readings = all_missing("it has not been read yet");
    };

    JobStart job;
    std::vector<std::string> notes;
    std::vector<Card> gpus;
    std::optional<HostUse> host;
    std::map<std::pair<std::string, bool>, double> stage_s; ///< by name, and whether on a GPU
    double frames = 0;
};

/// Keeps the latest of everything, for other threads to look at.
class Latest final : public Recorder {
  public:
    Snapshot get() const;

    void begin(JobStart const& start) override;
    void add_note(std::string const& note) override;
    void add_gpu(GpuInfo const& gpu) override;
    void add_gpu_sample(int gpu, double time_s, Readings const& readings) override;
    void add_host_sample(double time_s, HostUse const& use) override;
    void add_stage(StageCalls const& calls) override;
    void end(JobEnd const& /*end*/) override {}

  private:
    mutable std::mutex mutex_;
    Snapshot snapshot_;
};

} // namespace wirespeed::node
