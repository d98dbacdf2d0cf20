#include "core/check.hpp"
#include "node/telemetry/nvidia_gpu.hpp"
#include "node/telemetry/visible.hpp"

#include <algorithm>
#include <cstdlib>

namespace wirespeed::node {
namespace {

using nvml::Status;

/// Every card and MIG instance that this process may open.
struct Candidates : FoundGpus {
    std::vector<GpuNames> names;

    void add_card(nvml::Device card, int index, int number)
    {
        nvml::Library const& nvml = nvml::library();
        unsigned mode = 0;
        unsigned pending = 0;
        unsigned most = 0;
        if (nvml.mig_mode(card, &mode, &pending) == Status::success && mode != 0) {
            nvml.most_instances(card, &most);
        }
        std::size_t const first = gpus.size();
        for (unsigned place = 0; place < most; ++place) {
            if (nvml::Device instance = nullptr; nvml.instance(card, place, &instance) == Status::success) {
                GpuInfo const& info = gpus.emplace_back(std::make_shared<NvidiaGpu>(instance, card, index))->info();
                unsigned gpu_id = 0;
                unsigned compute_id = 0;
                nvml.gpu_instance_id(instance, &gpu_id);
                nvml.compute_instance_id(instance, &compute_id);
                names.push_back({.ids = {info.uuid, fmt::format("MIG-{}/{}/{}", info.board, gpu_id, compute_id)}});
            }
        }
        if (gpus.size() == first) {
            gpus.push_back(std::make_shared<NvidiaGpu>(card, card, index));
            names.emplace_back();
        }
        names[first].number = number; // a partitioned card stands for its first instance
        names[first].ids.push_back(gpus[first]->info().board);
    }

    /// CUDA numbers cards of different kinds by their speed, which NVML does not tell.
    bool has_unknown_order() const
    {
        char const* const order = std::getenv("CUDA_DEVICE_ORDER");
        auto const differs = [&](auto const& gpu) {
            return gpu->info().uuid == gpu->info().board && gpu->info().name != gpus.front()->info().name;
        };
        return (order == nullptr || std::string_view(order) != "PCI_BUS_ID") && std::ranges::any_of(gpus, differs);
    }
};

Candidates scan()
{
    nvml::Library const& nvml = nvml::library();
    unsigned count = 0;
    if (Status const status = nvml.count(&count); status != Status::success) {
        fail("NVML cannot count the cards: {}", nvml::describe(status));
    }
    Candidates candidates;
    int number = 0; // CUDA does not count those that a cgroup hides
    for (int index = 0; index < static_cast<int>(count); ++index) {
        nvml::Device card = nullptr;
        if (Status const status = nvml.by_index(index, &card); status == Status::success) {
            candidates.add_card(card, index, number++);
        } else if (status != Status::no_permission && status != Status::blocked) {
            candidates.notes.push_back(
                fmt::format("NVIDIA's card {} cannot be read: {}", index, nvml::describe(status)));
        }
    }
    if (candidates.gpus.empty()) {
        candidates.notes.emplace_back("NVML shows no card that this job may use");
    }
    return candidates;
}

} // namespace

FoundGpus find_nvidia_gpus()
{
    Candidates all;
    try {
        all = scan();
    } catch (Error const& error) {
        return {.notes = {error.what()}};
    }
    constexpr char const* variable = "CUDA_VISIBLE_DEVICES";
    char const* const list = std::getenv(variable);
    if (list == nullptr) {
        return {all.gpus, all.notes};
    }
    VisibleGpus const visible = choose_visible(variable, list, all.names);
    if (visible.uses_numbers && all.has_unknown_order()) {
        all.notes.emplace_back(
            "The cards differ, so the numbers in CUDA_VISIBLE_DEVICES do not tell which are meant, and "
            "all are watched. Name them by UUID, or set CUDA_DEVICE_ORDER=PCI_BUS_ID");
        return {all.gpus, all.notes};
    }
    FoundGpus found{.notes = all.notes};
    for (std::size_t const index : visible.chosen) {
        found.gpus.push_back(all.gpus[index]);
    }
    if (!visible.problem.empty()) {
        found.notes.push_back(visible.problem);
    }
    return found;
}

} // namespace wirespeed::node
