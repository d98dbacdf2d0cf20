#pragma once

#include "node/record/run.hpp"

namespace wirespeed::report {

/// Something that a run shows, in plain words.
struct Finding {
    std::string kind; ///< for programs; docs/monitoring.md lists them
    bool is_warning;
    std::string headline;
    std::vector<std::string> evidence; ///< a sentence for each GPU that it holds for
};

/// Whether it is a record that has no end.
inline bool is_unfinished(node::Run const& run)
{
    return run.source == "record" && !run.ending;
}

/// The gravest first.
std::vector<Finding> findings_of(node::Run const& run);

struct Verdict {
    std::string text;
    bool is_good;
};

/// It is good only if there is no warning, and enough was measured to have shown one.
Verdict verdict_of(std::span<node::Run const> runs);

/// "GPU 3", with the start of its UUID for a MIG instance.
std::string label_of(node::GpuInfo const& gpu);

} // namespace wirespeed::report
