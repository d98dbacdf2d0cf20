#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace wirespeed::node {

struct Knob {
    std::string name;
    std::vector<double> values; ///< ascending, from the cheapest
    std::size_t reach = 2;      ///< how many of them a step may go
};

/// A value for each knob, by name.
using Choice = std::map<std::string, double>;

struct Trial {
    Choice choice;
    std::optional<double> score; ///< higher is better; absent if the choice was refused
    std::string refusal;
};

struct SearchResult {
    Choice best;
    double first_score = 0; ///< means of all their trials
    double best_score = 0;
    double noise = 0; ///< the first choice's standard deviation, over its mean
    bool ran_out_of_time = false;
    std::vector<Trial> trials;
};

/// Climbs from `first`, one knob at a time, until no step gains or `has_time` says no. A step is kept only if it gains
/// more than 2 % and twice the noise, and then does so again in fresh trials by turns with the choice that it beats.
/// \param measure  gives a positive score, or throws InputError if the choice does not fit
SearchResult search(std::vector<Knob> const& knobs, Choice const& first,
                    std::function<double(Choice const&)> const& measure, std::function<bool()> const& has_time);

} // namespace wirespeed::node
