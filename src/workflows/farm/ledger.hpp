#pragma once

#include "node/farm/batch_system.hpp"
#include "workflows/farm/recipe.hpp"

namespace wirespeed {

/// One array of jobs that has been prepared for a results' folder. It is written before the array is submitted, so
/// that no job can be queued without a trace.
struct LedgerEntry {
    int number = 0; ///< its files are in farm/<number>
    std::string system;
    node::Ticket ticket;
    Recipe recipe;
    bool is_dry_run = false; ///< someone may still submit it by hand
    bool ships = false;
    std::optional<node::Requests> requests;
    std::vector<std::vector<std::string>> inputs; ///< for each job
    std::vector<std::string> others;              ///< new to the campaign, but given to no job: absent, or done

    std::filesystem::path folder() const { return "farm/" + std::to_string(number); }
    std::filesystem::path folder_of(std::size_t job) const { return folder() / std::to_string(job); }
};

report::Json to_json(node::Requests const& requests);

/// What has been submitted for one results' folder.
struct Ledger {
    explicit Ledger(std::filesystem::path folder);

    std::filesystem::path results;
    std::vector<LedgerEntry> entries; ///< the oldest first
    int next_number = 1;

    void write(LedgerEntry const& entry) const;

    /// Moves records that have been shipped back to their jobs' folders.
    void gather_records() const;

    /// Those of all its jobs' attempts.
    std::vector<std::filesystem::path> records_of(LedgerEntry const& entry) const;
};

} // namespace wirespeed
