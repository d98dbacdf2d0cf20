#pragma once

#include "workflows/farm/ledger.hpp"
#include "workflows/farm/verify.hpp"

#include <array>

namespace wirespeed {

enum class InputState { done, partial, queued, running, held, failed, missing };

inline constexpr auto input_state_names =
    std::to_array<char const*>({"done", "partial", "queued", "running", "held", "failed", "missing"});

inline std::string name_of(InputState state)
{
    return input_state_names.at(static_cast<std::size_t>(state));
}

/// What has become of one input.
struct InputStatus {
    std::string input;
    std::string result; ///< its name in the results' folder
    InputState state = InputState::missing;
    std::string cause;
    int attempts = 0;
    std::string node;          ///< of the last attempt
    std::filesystem::path job; ///< the folder of the last job that had it, within the results'
    ResultCheck check;

    bool has_result() const { return state == InputState::done || state == InputState::partial; }
    bool has_job() const
    {
        return state == InputState::queued || state == InputState::running || state == InputState::held;
    }
};

/// How often the work on an input has ended on one node, with retries.
struct NodeOutcomes {
    int all = 0;
    int failures = 0;
};

struct CampaignStatus {
    std::vector<InputStatus> inputs; ///< in the order in which they were first named
    std::map<std::string, NodeOutcomes> nodes;
    int moving_jobs = 0;                   ///< that run, or wait and are not held
    std::optional<double> inputs_per_hour; ///< over the time in which any job ran

    std::size_t count(InputState state) const;

    /// For the queued and running inputs, at that rate.
    std::optional<double> seconds_left() const;
};

struct StatusOptions {
    bool asks_servers = false; ///< whether inputs and copies at URLs have changed
    bool reads_all = false;    ///< even results that were found whole, and have the same sizes and times since
};

/// By the recipe of the ledger's last entry. It fails if a batch system that may have unfinished inputs does not
/// answer.
CampaignStatus campaign_status(Ledger const& ledger, StatusOptions const& options = {});

/// Refuses a folder to which nothing has been submitted.
Ledger open_campaign(std::filesystem::path const& results);

} // namespace wirespeed
