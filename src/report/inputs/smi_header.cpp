#include "report/inputs/smi_header.hpp"

#include "core/check.hpp"
#include "core/text.hpp"
#include "io/cells.hpp"

#include <algorithm>
#include <map>

namespace wirespeed::report {
namespace {

using node::Quantity;
using Role = SmiColumn::Role;
using KnownColumns = std::map<std::string, SmiColumn, std::less<>>;

SmiColumn measure(Quantity quantity, std::string_view unit)
{
    return {Role::measure, quantity, unit};
}

SmiColumn flag(unsigned reason)
{
    return {Role::reason_flag, Quantity::throttle_reasons, "", reason};
}

KnownColumns const& query_columns()
{
    static KnownColumns const known = {
        {"timestamp", {Role::time}},
        {"index", {Role::index}},
        {"uuid", {Role::uuid}},
        {"gpu_uuid", {Role::uuid}},
        {"pci.bus_id", {Role::address}},
        {"gpu_bus_id", {Role::address}},
        {"name", {Role::name}},
        {"gpu_name", {Role::name}},
        {"mig.mode.current", {Role::mig_mode}},
        {"pid", {Role::pid}},
        {"used_gpu_memory", measure(Quantity::memory_used, "mib")},
        {"used_memory", measure(Quantity::memory_used, "mib")},
        {"memory.total", {Role::memory_total, Quantity::memory_used, "mib"}},
        {"utilization.gpu", measure(Quantity::utilization, "%")},
        {"utilization.memory", measure(Quantity::memory_traffic, "%")},
        {"memory.used", measure(Quantity::memory_used, "mib")},
        {"memory.free", measure(Quantity::memory_free, "mib")},
        {"memory.reserved", measure(Quantity::memory_reserved, "mib")},
        {"power.draw", measure(Quantity::power, "w")},
        {"power.draw.average", measure(Quantity::power, "w")},
        {"power.draw.instant", measure(Quantity::power, "w")},
        {"power.limit", measure(Quantity::power_limit, "w")},
        {"enforced.power.limit", measure(Quantity::power_limit, "w")},
        {"temperature.gpu", measure(Quantity::temperature, "c")},
        {"clocks.sm", measure(Quantity::core_clock, "mhz")},
        {"clocks.current.sm", measure(Quantity::core_clock, "mhz")},
        {"clocks.current.graphics", measure(Quantity::core_clock, "mhz")},
        {"clocks.mem", measure(Quantity::memory_clock, "mhz")},
        {"clocks.current.memory", measure(Quantity::memory_clock, "mhz")},
        {"clocks_event_reasons.active", {Role::reason_mask, Quantity::throttle_reasons}},
        {"clocks_event_reasons.sw_power_cap", flag(0x04)},
        {"clocks_event_reasons.hw_slowdown", flag(0x08)},
        {"clocks_event_reasons.sw_thermal_slowdown", flag(0x20)},
        {"clocks_event_reasons.hw_thermal_slowdown", flag(0x40)},
        {"clocks_event_reasons.hw_power_brake_slowdown", flag(0x80)},
    };
    return known;
}

/// dmon's "MB" are MiB.
KnownColumns const& monitor_columns()
{
    static KnownColumns const known = {
        {"date", {Role::date}},
        {"time", {Role::time}},
        {"gpu", {Role::index}},
        {"pid", {Role::pid}},
        {"sm", measure(Quantity::utilization, "%")},
        {"mem", measure(Quantity::memory_traffic, "%")},
        {"fb", measure(Quantity::memory_used, "mib")},
        {"pwr", measure(Quantity::power, "w")},
        {"gtemp", measure(Quantity::temperature, "c")},
        {"temp", measure(Quantity::temperature, "c")},
        {"pclk", measure(Quantity::core_clock, "mhz")},
        {"mclk", measure(Quantity::memory_clock, "mhz")},
        {"txpci", measure(Quantity::pcie_sent, "")},
        {"rxpci", measure(Quantity::pcie_received, "")},
        {"pviol", flag(0x04)},
        {"tviol", flag(0x20)},
    };
    return known;
}

/// \param title  "memory.used [MiB]"
SmiColumn column_named(std::string const& title, KnownColumns const& known)
{
    std::string const lower = lower_case(title);
    std::size_t const bracket = std::min(lower.find_first_of("[("), lower.size());
    std::string name(trimmed(lower.substr(0, bracket)));
    if (constexpr std::string_view old = "clocks_throttle_"; name.starts_with(old)) {
        name.replace(0, old.size(), "clocks_event_");
    }
    auto const found = known.find(name);
    SmiColumn column = found != known.end() ? found->second : SmiColumn();
    column.title = title;
    if (!column.unit.empty() && bracket < lower.size() &&
        !lower.substr(0, lower.find_last_of("])")).ends_with(column.unit)) {
        refuse("the column \"{:.60}\" is not in nvidia-smi's unit", title);
    }
    return column;
}

} // namespace

std::optional<SmiHeader> SmiHeader::parse(std::string_view line)
{
    std::optional<SmiHeader> best;
    auto const known = [](SmiHeader const& header) {
        return std::ssize(header.columns_) - std::ranges::count(header.columns_, Role::ignored, &SmiColumn::role);
    };
    for (bool const is_query : {true, false}) {
        for (std::string_view const separator : {",", ";", "\t", "|"}) {
            SmiHeader const header(line, separator, is_query);
            if (header.has(Role::measure) && (is_query || header.has(Role::index)) &&
                (!best || known(header) > known(*best))) {
                best = header;
            }
        }
    }
    return best;
}

SmiHeader::SmiHeader(std::string_view line, std::string_view separator, bool is_query)
    : separator_(separator), is_query_(is_query)
{
    for (std::string title : cells_of(line)) {
        title.erase(0, title.find_first_not_of("# "));
        if (is_query || !title.empty()) {
            columns_.push_back(column_named(title, is_query ? query_columns() : monitor_columns()));
        }
    }
}

bool SmiHeader::has(Role role) const
{
    return std::ranges::find(columns_, role, &SmiColumn::role) != columns_.end();
}

std::string SmiHeader::kind() const
{
    std::string_view const monitor = has(Role::pid) ? "pmon" : "dmon";
    std::string_view const query = has(Role::pid) ? "compute-apps" : "query";
    return fmt::format("nvidia-smi {} log", is_query_ ? query : monitor);
}

std::vector<std::string> SmiHeader::cells_of(std::string_view line) const
{
    std::vector<std::string> cells = split_cells(line, separator_);
    if (is_query_) {
        if (cells.size() == 1) { // a spreadsheet has kept the whole line in one cell
            cells = split_cells(std::string(cells.front()), separator_);
        }
        // Decimal commas can be told from nvidia-smi's separators, which have a space after them.
        bool const has_too_many = separator_ == "," && !columns_.empty() && cells.size() > columns_.size();
        return has_too_many && line.find(", ") != std::string_view::npos ? split_cells(line, ", ") : cells;
    }
    // dmon's rows begin with blanks and its header does not, so empty cells count only after the first word.
    std::vector<std::string> words;
    for (std::string const& cell : cells) {
        std::ranges::move(cell.empty() && !words.empty() ? std::vector{cell} : split_words(cell),
                          std::back_inserter(words));
    }
    return words;
}

} // namespace wirespeed::report
