#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wirespeed::node {

inline constexpr double bytes_per_mib = 1 << 20;

/// More than any card draws.
inline constexpr double most_card_w = 2000;

/// What is measured of a GPU. `quantities` gives the units.
enum class Quantity {
    utilization,    ///< the share of time with any kernel running
    memory_traffic, ///< the share of time with any read or write
    memory_used,    ///< ours and others', without the driver's reserve
    memory_reserved,
    memory_ours,
    memory_others,
    memory_free,
    power,
    power_limit,
    energy, ///< a counter, since the driver was loaded
    temperature,
    core_clock,
    memory_clock,
    throttle_reasons, ///< a mask of `throttles`
    pcie_sent,
    pcie_received,
    other_processes,
};

struct NamedQuantity {
    Quantity quantity;
    std::string_view name; ///< as a record's column, with its unit
};

inline constexpr auto quantities = std::to_array<NamedQuantity>({
    {Quantity::utilization, "utilization_percent"},
    {Quantity::memory_traffic, "memory_traffic_percent"},
    {Quantity::memory_used, "memory_used_mib"},
    {Quantity::memory_reserved, "memory_reserved_mib"},
    {Quantity::memory_ours, "memory_ours_mib"},
    {Quantity::memory_others, "memory_others_mib"},
    {Quantity::memory_free, "memory_free_mib"},
    {Quantity::power, "power_w"},
    {Quantity::power_limit, "power_limit_w"},
    {Quantity::energy, "energy_j"},
    {Quantity::temperature, "temperature_c"},
    {Quantity::core_clock, "core_clock_mhz"},
    {Quantity::memory_clock, "memory_clock_mhz"},
    {Quantity::throttle_reasons, "throttle_reasons"},
    {Quantity::pcie_sent, "pcie_sent_mib_s"},
    {Quantity::pcie_received, "pcie_received_mib_s"},
    {Quantity::other_processes, "other_processes"},
});

template <class T>
class PerQuantity {
  public:
    T& operator[](Quantity quantity) { return values_[static_cast<std::size_t>(quantity)]; }
    T const& operator[](Quantity quantity) const { return values_[static_cast<std::size_t>(quantity)]; }
    auto begin() { return values_.begin(); }
    auto end() { return values_.end(); }

  private:
    std::array<T, quantities.size()> values_{};
};

/// A number with how it was found, or no number with the reason.
struct Reading {
    std::optional<double> value;
    std::string remark;

    static Reading missing(std::string_view reason) { return {std::nullopt, std::string(reason)}; }
};

using Readings = PerQuantity<Reading>;

inline Readings all_missing(std::string_view reason)
{
    Readings readings;
    for (Reading& reading : readings) {
        reading.remark = reason;
    }
    return readings;
}

/// A reason for which a card lowers its clocks while it has work.
struct Throttle {
    unsigned bit; ///< as NVML has it
    std::string_view name;
    bool disturbs; ///< reaching the power limit is the card's normal way of working

    bool is_among(double mask) const
    {
        return mask > 0 && mask < 1e18 && (static_cast<std::uint64_t>(mask) & bit) != 0;
    }
};

inline constexpr auto throttles = std::to_array<Throttle>({
    {0x04, "power limit", false},
    {0x08, "hardware slowdown", true},
    {0x20, "heat, by software", true},
    {0x40, "heat, by hardware", true},
    {0x80, "power brake", true},
});

} // namespace wirespeed::node
