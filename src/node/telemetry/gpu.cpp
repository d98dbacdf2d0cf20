#include "node/telemetry/gpu.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace wirespeed::node {

FoundGpus find_gpus()
{
    FoundGpus found = find_nvidia_gpus();
    FoundGpus amd = find_amd_gpus();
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

FoundGpus find_gpus_among(std::vector<std::string> const& uuids)
{
    FoundGpus found = uuids.empty() ? FoundGpus() : find_gpus();
    std::erase_if(found.gpus, [&](std::shared_ptr<Gpu> const& gpu) {
        return std::ranges::none_of(uuids, [&](std::string const& uuid) {
            return uuid.size() > 4 && gpu->info().uuid.ends_with(uuid.substr(4));
        });
    });
    return found;
}

std::map<std::string, std::string> environment_for(GpuInfo const* gpu)
{
    if (gpu == nullptr || gpu->vendor != "AMD") {
        return {{"CUDA_VISIBLE_DEVICES", gpu != nullptr ? gpu->uuid : ""}, {"ROCR_VISIBLE_DEVICES", ""}};
    }
    bool const has_id = gpu->uuid.find(':') == std::string::npos; // or else it goes by its address
    return {{"ROCR_VISIBLE_DEVICES", has_id ? gpu->uuid : std::to_string(gpu->index)},
            {"HIP_VISIBLE_DEVICES", "0"},
            {"CUDA_VISIBLE_DEVICES", "0"}};
}

} // namespace wirespeed::node
