#pragma once

#include <string>
#include <vector>

namespace wirespeed::report {

struct Axis {
    struct Mark {
        double value;
        std::string text;
    };

    std::string title; ///< with its unit
    double least = 0;
    double most = 1;

    /// 0 at `least` and 1 at `most`.
    double fraction(double value) const { return (value - least) / (most - least); }
    /// About `count` round values within the axis, and none closer than `finest`.
    std::vector<Mark> marks(int count, double finest = 0) const;
};

/// The least of 1, 2 or 5 times a power of ten that is not below `value`, which is positive.
double round_number(double value);

} // namespace wirespeed::report
