#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <numbers>
#include <random>
#include <vector>

namespace wirespeed::sim {

/// Random numbers that depend on their keys alone: the standard fixes its engines, but not its distributions.
class Random {
  public:
    /// \param stream  further keys, so that each event, or each row of one, has numbers of its own
    Random(std::uint64_t seed, std::initializer_list<int> stream)
    {
        std::vector keys = {static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32U)};
        keys.insert(keys.end(), stream.begin(), stream.end());
        std::seed_seq sequence(keys.begin(), keys.end());
        engine_.seed(sequence);
    }

    std::uint64_t bits() { return engine_(); }

    /// Strictly between 0 and 1.
    double uniform() { return (static_cast<double>(bits() >> 12U) + 0.5) * 0x1p-52; }

    double uniform(double least, double most) { return std::lerp(least, most, uniform()); }
    double log_uniform(double least, double most) { return least * std::pow(most / least, uniform()); }
    double angle() { return uniform(0, 2 * std::numbers::pi); }
    double exponential(double mean) { return -mean * std::log(uniform()); }
    bool chance(double probability) { return uniform() < probability; }

    double normal()
    {
        double const radius = std::sqrt(exponential(2));
        return radius * std::cos(angle());
    }

    int poisson(double mean)
    {
        int count = 0;
        for (; (mean -= exponential(1)) > 0; ++count) {
        }
        return count;
    }

  private:
    std::mt19937_64 engine_;
};

} // namespace wirespeed::sim
