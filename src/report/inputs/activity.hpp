#pragma once

#include "node/record/run.hpp"

namespace wirespeed::report {

/// In seconds.
struct Span {
    double start;
    double end;
};

/// The time that any of them covers.
double covered_s(std::vector<Span> spans);

/// One call of a stage.
node::StageCalls call_of(std::string name, bool on_device, Span span, double bytes = 0);

/// What a trace shows of one GPU, to be turned into samples like a monitor's.
struct Activity {
    node::GpuInfo info;
    std::vector<Span> kernels;
    std::vector<node::Series::Point> memory_mib; ///< after each change, in order

    std::string why_untimed; ///< if kernels ran whose times are not known

    /// Utilisation is the share of the time that any kernel covers, as NVML has it.
    void add_to(node::Run& run) &&;
};

} // namespace wirespeed::report
