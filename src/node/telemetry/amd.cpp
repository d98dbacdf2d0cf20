#include "core/check.hpp"
#include "core/topology.hpp"
#include "node/telemetry/gpu.hpp"
#include "node/telemetry/kernel_files.hpp"
#include "node/telemetry/visible.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <map>

namespace wirespeed::node {
namespace {

namespace fs = std::filesystem;

Reading read_scaled(fs::path const& file, double scale)
{
    std::optional<double> const number = kernel_number(file);
    return number ? Reading{*number * scale} : Reading::missing("the card gives no " + file.filename().string());
}

/// The files of one card.
struct Files {
    fs::path device;
    fs::path sensors;
    fs::path power; ///< some cards have only a mean, and some only the present value

    explicit Files(fs::path const& folder) : device(folder)
    {
        std::vector<std::string> const monitors = names_in(folder / "hwmon");
        sensors = folder / "hwmon" / (monitors.empty() ? "hwmon0" : monitors.front());
        power = sensors / (kernel_number(sensors / "power1_average") ? "power1_average" : "power1_input");
    }

    GpuInfo identify(int index) const
    {
        std::error_code ignored;
        std::string const address = fs::canonical(device, ignored).filename();
        std::string const id = kernel_text(device / "unique_id");
        std::string const uuid = "GPU-" + (id.empty() ? address : id);
        std::string const name = kernel_text(device / "product_name");
        return {uuid,
                name.empty() ? "AMD GPU" : name,
                "AMD",
                index,
                uuid,
                address,
                numa_node_of(address),
                read_scaled(device / "mem_info_vram_total", 1 / bytes_per_mib).value,
                power.filename() == "power1_average" ? "a mean (power1_average)" : "instantaneous (power1_input)"};
    }
};

class AmdGpu final : public Gpu {
  public:
    AmdGpu(Files files, int index) : Gpu(files.identify(index)), files_(std::move(files)) {}

    GpuState read(Depth depth, std::span<pid_t const> job) override
    {
        Readings readings = all_missing("AMD's sysfs files do not give it");
        readings[Quantity::utilization] = read_scaled(files_.device / "gpu_busy_percent", 1);
        readings[Quantity::memory_traffic] = read_scaled(files_.device / "mem_busy_percent", 1);
        readings[Quantity::power_limit] = read_scaled(files_.sensors / "power1_cap", 1e-6);
        readings[Quantity::core_clock] = read_scaled(files_.sensors / "freq1_input", 1e-6);
        readings[Quantity::memory_clock] = read_scaled(files_.sensors / "freq2_input", 1e-6);
        readings[Quantity::temperature] = read_scaled(files_.sensors / "temp1_input", 1e-3);
        if (!readings[Quantity::temperature].value) { // no sensor at the edge; the junction's, then
            readings[Quantity::temperature] = read_scaled(files_.sensors / "temp2_input", 1e-3);
        }
        readings[Quantity::power] = read_scaled(files_.power, 1e-6);
        if (readings[Quantity::power].value == 0) {
            readings[Quantity::power] = Reading::missing("this die reads 0 W: the other die of its board reports both");
        }

        Reading const used = read_scaled(files_.device / "mem_info_vram_used", 1 / bytes_per_mib);
        readings[Quantity::memory_used] = used;
        if (used.value && info().memory_total_mib) {
            readings[Quantity::memory_free] = {*info().memory_total_mib - *used.value};
        }
        if (std::exchange(last_used_, used.value) != used.value || depth != Depth::brief) {
            processes_ = find_processes(job);
        }
        return {readings, processes_};
    }

    PowerLimits power_limits() override
    {
        auto const watts = [&](char const* name) {
            Reading const reading = read_scaled(files_.sensors / name, 1e-6);
            if (!reading.value) {
                fail("the power limit of {} cannot be read: {}", info().uuid, reading.remark);
            }
            return *reading.value;
        };
        return {watts("power1_cap_min"), watts("power1_cap_max"), watts("power1_cap")};
    }

    void set_power_limit(double watts) override
    {
        if (!(std::ofstream(files_.sensors / "power1_cap") << std::llround(watts * 1e6) << std::flush)) {
            fail("the power limit of {} cannot be set: {}", info().uuid, std::generic_category().message(errno));
        }
    }

  private:
    std::vector<GpuProcess> find_processes(std::span<pid_t const> job) const
    {
        std::map<std::string, GpuProcess> clients; // by id, since descriptors and processes may share one
        for (pid_t const pid : job) {
            fs::path const folder = system_root() / "proc" / std::to_string(pid) / "fdinfo";
            for (std::string const& name : names_in(folder)) {
                std::string const text = kernel_text(folder / name);
                std::string_view const size = field_of(text, "drm-memory-vram");
                if (std::optional<double> const number = leading_number(size);
                    number && field_of(text, "drm-pdev") == info().pci_address) {
                    double const per_mib = size.ends_with("KiB") ? 1024 : bytes_per_mib;
                    clients.emplace(field_of(text, "drm-client-id"),
                                    GpuProcess{pid, size.ends_with("MiB") ? *number : *number / per_mib});
                }
            }
        }
        std::vector<GpuProcess> processes;
        std::ranges::transform(clients, std::back_inserter(processes),
                               [](auto const& client) { return client.second; });
        return processes;
    }

    Files files_;
    std::optional<double> last_used_;
    std::vector<GpuProcess> processes_;
};

/// sysfs lists all of a node's cards. A job that is confined to some can open only those, and ROCr counts only those.
bool can_open(fs::path const& device)
{
    std::vector<std::string> const nodes = names_in(device / "drm");
    return std::ranges::all_of(nodes, [](std::string const& name) {
        return !name.starts_with("renderD") || open_kernel_file(system_root() / "dev/dri" / name).get() >= 0;
    });
}

/// Leaves the cards that an environment variable lists, if it is set.
void narrow(FoundGpus& found, char const* variable)
{
    char const* const list = std::getenv(variable);
    if (list == nullptr) {
        return;
    }
    VisibleGpus const visible = choose_visible(variable, list, names_in_order(found.gpus));
    std::vector<std::shared_ptr<Gpu>> const all = std::exchange(found.gpus, {});
    for (std::size_t const index : visible.chosen) {
        found.gpus.push_back(all[index]);
    }
    if (!visible.problem.empty()) {
        found.notes.push_back(visible.problem);
    }
}

} // namespace

FoundGpus find_amd_gpus()
{
    fs::path const cards = system_root() / "sys/class/drm";
    std::map<fs::path, fs::path> devices; // in the order of their PCI addresses
    for (std::string const& name : names_in(cards)) {
        fs::path const device = cards / name / "device";
        if (std::error_code ignored; name.starts_with("card") && kernel_text(device / "vendor") == "0x1002") {
            devices.emplace(fs::canonical(device, ignored).filename(), device);
        }
    }
    FoundGpus found;
    for (auto const& [address, device] : devices) {
        if (can_open(device)) {
            found.gpus.push_back(std::make_shared<AmdGpu>(Files(device), static_cast<int>(found.gpus.size())));
        }
    }
    if (found.gpus.empty() && !devices.empty()) {
        found.notes.emplace_back("this job may open none of AMD's cards");
    }
    if (!found.gpus
             .empty()) { // HIP counts among those that ROCr leaves it, and reads CUDA's variable if it lacks its own
        narrow(found, "ROCR_VISIBLE_DEVICES");
        narrow(found, std::getenv("HIP_VISIBLE_DEVICES") != nullptr ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES");
    }
    return found;
}

} // namespace wirespeed::node
