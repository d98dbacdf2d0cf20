#pragma once

#include "workflows/farm/status.hpp"
#include "workflows/farm/submit_job.hpp"
#include "workflows/report.hpp"

namespace wirespeed {

struct Submission {
    int done = 0;    ///< inputs that have their results already
    int partial = 0; ///< whose results lack frames, and would again
    int queued = 0;  ///< that earlier jobs are still to do
    int absent = 0;  ///< that cannot be read
    int submitted = 0;
    std::optional<node::JobArray> array; ///< absent if there was nothing to submit
    node::Ticket ticket;                 ///< without an id in a dry run
    std::vector<std::string> command;    ///< that submits it, in the results' folder
};

/// Submits those of the inputs that have neither a right result nor a job.
Submission submit(SubmitJob const& given);

struct FarmProgress {
    int done = 0;
    int total = 0;
};

struct FarmOutcome {
    int total = 0;
    std::vector<InputStatus> undone; ///< of the job's inputs
    Report report;                   ///< of the whole campaign
};

/// Follows the folder's jobs until none is left that could run.
FarmOutcome wait_for(SubmitJob const& given, std::function<void(FarmProgress const&)> const& on_progress);

} // namespace wirespeed
