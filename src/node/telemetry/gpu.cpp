#include "node/telemetry/gpu.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace wirespeed::node {

FoundGpus find_gpus()
{
    FoundGpus found = find_nvidia_gpus();
    FoundGpus const amd = find_amd_gpus();
    if (found.gpus.empty() && !amd.gpus.empty()) {
        return amd;
    }
    found.gpus.insert(found.gpus.end(), amd.gpus.begin(), amd.gpus.end());
    found.notes.insert(found.notes.end(), amd.notes.begin(), amd.notes.end());
    if (found.gpus.empty()) {
        found.notes = {fmt::format("No GPU: {}", fmt::join(found.notes, "; "))};
    }
    return found;
}

} // namespace wirespeed::node
