#pragma once

#include "node/sweeps/search.hpp"

#include <stop_token>

namespace wirespeed {

/// One of another program's settings, with the values to try. The first is the one to beat.
struct Placeholder {
    std::string name;
    std::vector<std::string> values;
};

/// From "NAME=A,B,C".
Placeholder parse_placeholder(std::string const& text);

using Values = std::map<std::string, std::string>; ///< by placeholder

struct CommandTrial {
    Values values;
    std::optional<double> seconds; ///< absent if it failed
    std::string failure;
};

struct CommandTuneJob {
    std::vector<std::string> command; ///< with {NAME} for each placeholder
    std::vector<Placeholder> placeholders;
    double budget_s = 0;
    std::stop_token stop;
    std::function<void(CommandTrial const&)> on_trial;
};

struct CommandTuneResult {
    Values best;
    double first_s = 0; ///< means of all their trials
    double best_s = 0;
    double noise = 0; ///< the first choice's standard deviation, over its mean
    bool ran_out_of_time = false;
    std::vector<CommandTrial> trials;
};

/// Searches for the values with which a command ends soonest. A choice with which it fails is passed over.
CommandTuneResult tune_command(CommandTuneJob const& job);

} // namespace wirespeed
