#pragma once

#include <algorithm>
#include <climits>
#include <cmath>
#include <numbers>
#include <vector>

namespace wirespeed::sim {

/// A Gaussian over bins of unit width, where bin i runs from i to i + 1. It is cut off at the bins that hold 3 sigma
/// to either side, and scaled so that those add up to 1.
class BinnedGaussian {
  public:
    /// \param least  no bin lies below this one; their share goes to the others
    BinnedGaussian(double centre, double sigma, int least = INT_MIN)
        : centre_(centre), sigma_(static_cast<float>(std::max(sigma, 1e-4))),
          first_(std::max(bin_of(centre - 3 * sigma_), least)), end_(bin_of(centre + 3 * sigma_) + 1),
          scale_(1 / std::max(at(end_).below - at(first_).below, 1e-9F))
    {
    }

    int first() const { return first_; }
    int end() const { return end_; }

    /// Calls `use(bin, share, upper)` for its bins from `least` up to `limit`. If the bin's two edges are to keep
    /// its centroid, `upper` is the part of `share` that goes to the upper one.
    template <class Use>
    void for_bins(int least, int limit, Use const& use) const
    {
        int bin = std::max(first_, least);
        for (Value before = at(bin); bin < std::min(end_, limit); ++bin) {
            Value const after = at(bin + 1);
            float const share = scale_ * std::max(after.below - before.below, 0.F);
            float const moment = scale_ * sigma_ * (before.density - after.density);
            use(bin, share, std::clamp(static_cast<float>(centre_ - bin) * share + moment, 0.F, share));
            before = after;
        }
    }

  private:
    /// Of the standard normal distribution.
    struct Value {
        float below;
        float density;
    };

    static constexpr int table_steps = 128; ///< in a sigma; a table is several times faster than the functions
    static constexpr int table_middle = 6 * table_steps;

    static inline std::vector<Value> const table = [] {
        std::vector<Value> values;
        for (int step = -table_middle; step <= table_middle + 1; ++step) {
            double const z = step / (std::numbers::sqrt2 * table_steps);
            values.push_back({static_cast<float>(std::erf(z) / 2),
                              static_cast<float>(std::exp(-z * z) / std::sqrt(2 * std::numbers::pi))});
        }
        return values;
    }();

    static int bin_of(double position) { return static_cast<int>(std::floor(std::clamp(position, -1e9, 1e9))); }

    Value at(int edge) const
    {
        float const place = std::clamp(static_cast<float>(edge - centre_) / sigma_ * table_steps + table_middle, 0.F,
                                       2.F * table_middle);
        auto const index = static_cast<int>(place);
        float const weight = place - static_cast<float>(index);
        Value const a = table[index];
        Value const b = table[index + 1];
        return {a.below + weight * (b.below - a.below), a.density + weight * (b.density - a.density)};
    }

    double centre_;
    float sigma_;
    int first_;
    int end_;
    float scale_;
};

} // namespace wirespeed::sim
