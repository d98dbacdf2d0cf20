#include "node/telemetry/nvidia_gpu.hpp"

#include "core/check.hpp"
#include "core/topology.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace wirespeed::node {
namespace {

using nvml::Status;

Reading reading(Status status, double value)
{
    return status == Status::success ? Reading{value} : Reading::missing(nvml::describe(status));
}

/// Calls a function whose last argument receives a number, and scales that.
template <class Number = unsigned>
Reading ask(double scale, auto const& function, auto... arguments)
{
    Number number{};
    Status const status = function(arguments..., &number);
    return reading(status, scale * static_cast<double>(number));
}

std::string text_of(nvml::Function<nvml::Device, char*, unsigned> const& function, nvml::Device device)
{
    std::array<char, 97> text{};
    return function(device, text.data(), text.size() - 1) == Status::success ? text.data() : "";
}

/// \return  the total
std::optional<double> read_memory(nvml::Device device, Readings& readings)
{
    nvml::Memory memory;
    Status const new_status = nvml::library().memory(device, &memory);
    Status status = new_status;
    if (nvml::OldMemory old; status != Status::success) {
        status = nvml::library().old_memory(device, &old);
        memory = {.total = old.total, .free = old.free, .used = old.used};
    }
    auto const mib = [](std::uint64_t bytes) { return static_cast<double>(bytes) / bytes_per_mib; };
    readings[Quantity::memory_used] = reading(status, mib(memory.used));
    readings[Quantity::memory_free] = reading(status, mib(memory.free));
    readings[Quantity::memory_reserved] = status == new_status ? reading(status, mib(memory.reserved))
                                                               : Reading::missing("this driver counts it as used");
    return reading(status, mib(memory.total)).value;
}

GpuInfo identify(nvml::Device device, nvml::Device card, int index)
{
    nvml::Library const& nvml = nvml::library();
    GpuInfo info{text_of(nvml.uuid, device), text_of(nvml.name, device), "NVIDIA", index, text_of(nvml.uuid, card)};
    if (nvml::Pci pci; nvml.pci(card, &pci) == Status::success) {
        info.pci_address = fmt::format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device);
        info.numa_node = numa_node_of(info.pci_address);
    }
    Readings unused;
    info.memory_total_mib = read_memory(device, unused);
    // The chips that have this field are those on which the plain call gives a mean.
    nvml::Field mean{.id = nvml::mean_power_field};
    bool const is_mean = nvml.fields(card, 1, &mean) == Status::success && mean.status == Status::success;
    info.power_method = is_mean ? "a mean over one second" : "instantaneous";
    return info;
}

/// Records are 24 bytes long, but some drivers write 32 through the same function. So the buffer is larger than
/// either needs, and how far the driver has written in it tells which they are.
Status add_processes(nvml::Library::ProcessList const& list, nvml::Device device, std::vector<GpuProcess>& processes)
{
    constexpr std::byte unwritten{0xA5};
    constexpr std::size_t usual_length = 24;
    std::vector<std::byte> records;
    unsigned count = 0;
    Status status = Status::buffer_too_small;
    for (int attempt = 0; attempt < 3 && status == Status::buffer_too_small && count < 100'000; ++attempt) {
        count = 2 * count + 16; // the list may grow before the next attempt
        records.assign(std::size_t(64) * count, unwritten);
        status = list(device, &count, records.data());
    }
    if (status != Status::success) {
        return status;
    }
    count = std::min<std::size_t>(count, records.size() / 64);
    bool const is_usual = std::ranges::all_of(std::span(records).subspan(usual_length * count),
                                              [](std::byte byte) { return byte == unwritten; });
    for (std::size_t index = 0; index < count; ++index) {
        nvml::Process record{};
        std::memcpy(&record, &records[index * (is_usual ? usual_length : 32)], sizeof(record));
        bool const is_known = record.bytes != ~std::uint64_t(0);
        if (record.pid == 0 || record.pid > 1U << 22U || (is_known && record.bytes >> 44U != 0)) {
            return Status::unreadable;
        }
        processes.push_back(
            {static_cast<pid_t>(record.pid),
             is_known ? std::optional(static_cast<double>(record.bytes) / bytes_per_mib) : std::nullopt});
    }
    return status;
}

} // namespace

NvidiaGpu::NvidiaGpu(nvml::Device device, nvml::Device card, int index)
    : Gpu(identify(device, card, index)), device_(device), card_(card)
{
}

GpuState NvidiaGpu::read(Depth depth, std::span<pid_t const> /*job*/)
{
    std::optional<double> const used_before = state_.readings[Quantity::memory_used].value;
    read_memory(device_, state_.readings);
    if (depth != Depth::brief || !used_before || used_before != state_.readings[Quantity::memory_used].value) {
        read_processes(); // none comes or goes without memory
    }
    read_load();
    read_slow_counters(depth);
    return state_;
}

void NvidiaGpu::read_load()
{
    Readings& readings = state_.readings;
    nvml::Utilization busy;
    Status const status = nvml_.utilization(device_, &busy);
    bool const is_instance = status != Status::success && device_ != card_;
    readings[Quantity::utilization] =
        is_instance ? Reading::missing("a MIG instance has none") : reading(status, busy.gpu);
    readings[Quantity::memory_traffic] = is_instance ? readings[Quantity::utilization] : reading(status, busy.memory);
    readings[Quantity::power] = ask(1e-3, nvml_.milliwatts, card_);
    readings[Quantity::core_clock] = ask(1, nvml_.megahertz, card_, nvml::ClockKind::sm);

    nvml::Temperature temperature;
    readings[Quantity::temperature] = nvml_.temperature(card_, &temperature) == Status::success
                                          ? Reading{temperature.celsius}
                                          : ask(1, nvml_.old_temperature, card_, 0);
    readings[Quantity::throttle_reasons] = ask<std::uint64_t>(1, nvml_.clock_reasons, card_);
    if (!readings[Quantity::throttle_reasons].value) {
        readings[Quantity::throttle_reasons] = ask<std::uint64_t>(1, nvml_.old_clock_reasons, card_);
    }
}

void NvidiaGpu::read_slow_counters(Depth depth)
{
    Readings& readings = state_.readings;
    if (depth != Depth::brief) {
        readings[Quantity::energy] = ask<std::uint64_t>(1e-3, nvml_.millijoules, card_);
        readings[Quantity::power_limit] = ask(1e-3, nvml_.enforced_limit, card_);
        readings[Quantity::memory_clock] = ask(1, nvml_.megahertz, card_, nvml::ClockKind::memory);
    }
    if (depth == Depth::full) {
        readings[Quantity::pcie_sent] = ask(1.0 / 1024, nvml_.pcie_kib_s, card_, nvml::Direction::sent);
        readings[Quantity::pcie_received] = ask(1.0 / 1024, nvml_.pcie_kib_s, card_, nvml::Direction::received);
    }
}

void NvidiaGpu::read_processes()
{
    std::vector<GpuProcess> processes;
    Status status = add_processes(nvml_.processes, device_, processes);
    if (status == Status::no_function) {
        status = add_processes(nvml_.old_processes, device_, processes);
    }
    if (status != Status::success) {
        state_.processes.reset();
        state_.why_no_processes = "the list of processes is unavailable: " + nvml::describe(status);
        return;
    }
    std::vector<GpuProcess> clients;
    if (add_processes(nvml_.mps_processes, device_, clients) == Status::success) {
        std::ranges::copy_if(clients, std::back_inserter(processes), [&](GpuProcess const& client) {
            return std::ranges::find(processes, client.pid, &GpuProcess::pid) == processes.end();
        });
    }
    state_.processes = std::move(processes);
}

PowerLimits NvidiaGpu::power_limits()
{
    unsigned least = 0;
    unsigned most = 0;
    unsigned current = 0;
    check(nvml_.limit_range(card_, &least, &most), "read");
    check(nvml_.limit(card_, &current), "read");
    return {least / 1e3, most / 1e3, current / 1e3};
}

void NvidiaGpu::set_power_limit(double watts)
{
    check(nvml_.set_limit(card_, static_cast<unsigned>(std::lround(watts * 1e3))), "set");
}

void NvidiaGpu::check(Status status, std::string_view action) const
{
    if (status != Status::success) {
        fail("the power limit of {} cannot be {}: {}", info().uuid, action, nvml::describe(status));
    }
}

} // namespace wirespeed::node
