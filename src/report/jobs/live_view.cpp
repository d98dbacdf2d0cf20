#include "report/jobs/live_view.hpp"

#include "core/text.hpp"
#include "report/jobs/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace wirespeed::report {
namespace {

using node::Quantity;

std::string bar(std::optional<double> fraction)
{
    constexpr int width = 20;
    auto const filled = std::lround(std::clamp(fraction.value_or(0), 0.0, 1.0) * width);
    return fmt::format("[{:{}}]", std::string(filled, '#'), width);
}

std::string lines_of(node::Snapshot::Card const& gpu, std::set<std::string>& reasons)
{
    auto const shown = [&](Quantity quantity) {
        node::Reading const& reading = gpu.readings[quantity];
        if (!reading.value) {
            reasons.insert(
                fmt::format("- {}: {}", node::quantities[static_cast<std::size_t>(quantity)].name, reading.remark));
        }
        return reading.value ? fmt::format("{:.0f}", *reading.value) : "-";
    };
    auto const share = [&](Quantity quantity, std::optional<double> whole) {
        std::optional<double> const part = gpu.readings[quantity].value;
        return part && whole > 0 ? std::optional(*part / *whole) : std::nullopt;
    };
    std::string throttled;
    for (node::Throttle const& throttle : node::throttles) {
        if (throttle.is_among(gpu.readings[Quantity::throttle_reasons].value.value_or(0))) {
            throttled += fmt::format("  throttled: {}\n", throttle.name);
        }
    }
    return fmt::format(
        "{}  {}  {}\n"
        "  busy   {} {:>6} %    {} MHz, {} °C\n"
        "  memory {} {:>6} MiB  {} free, {} reserved\n"
        "  power  {} {:>6} W    limit {}; PCIe {} in, {} out, in MiB/s\n{}",
        label_of(gpu.info), printable(gpu.info.name), printable(gpu.info.uuid), bar(share(Quantity::utilization, 100)),
        shown(Quantity::utilization), shown(Quantity::core_clock), shown(Quantity::temperature),
        bar(share(Quantity::memory_used, gpu.info.memory_total_mib)), shown(Quantity::memory_used),
        shown(Quantity::memory_free), shown(Quantity::memory_reserved),
        bar(share(Quantity::power, gpu.readings[Quantity::power_limit].value)), shown(Quantity::power),
        shown(Quantity::power_limit), shown(Quantity::pcie_received), shown(Quantity::pcie_sent), throttled);
}

} // namespace

std::string live_view(node::Snapshot const& now)
{
    std::string text = fmt::format("{}: {}\n", printable(now.job.host), counted(now.gpus.size(), "GPU"));
    std::set<std::string> reasons(now.notes.begin(), now.notes.end());
    for (node::Snapshot::Card const& gpu : now.gpus) {
        text += lines_of(gpu, reasons);
    }
    for (std::string const& reason : reasons) {
        text += printable(reason) + "\n";
    }
    return text;
}

} // namespace wirespeed::report
