#pragma once

#include "workflows/farm/attempts.hpp"
#include "workflows/farm/ledger.hpp"

namespace wirespeed {

/// One attempt at one input.
struct Try {
    std::string node;
    std::optional<InputOutcome> outcome; ///< absent while it goes on
};

/// All that the queue and a job's own files tell of it.
struct JobHistory {
    LedgerEntry const* entry = nullptr;
    std::filesystem::path folder; ///< within the results'
    std::optional<node::QueuedJob> queued;
    std::string silence; ///< why the queue is not known
    std::vector<Attempt> attempts;
    std::string death; ///< what its messages, or the lack of them, say of an end that its log does not explain

    bool is_running() const { return queued && queued->state == node::QueuedJob::State::running; }

    /// \param place  the input's, in the job
    std::vector<Try> tries_of(std::size_t place) const;
};

/// Of every job, in the ledger's order. Each queue is asked once.
std::vector<JobHistory> job_histories(Ledger const& ledger);

/// The time in which at least one of them ran.
double busy_seconds(std::vector<JobHistory> const& jobs);

} // namespace wirespeed
