#pragma once

#include "files/outputs.hpp"
#include "node/farm/batch_system.hpp"
#include "report/json.hpp"

namespace wirespeed {

/// One array of jobs that has been prepared for a results' folder.
struct LedgerEntry {
    int number = 0; ///< its files are in farm/<number>
    std::string system;
    std::string id;                                         ///< empty if it was not submitted
    std::string identity;                                   ///< a hash of all the settings that the results depend on
    std::vector<std::vector<std::filesystem::path>> inputs; ///< absolute, for each job

    std::string folder() const { return "farm/" + std::to_string(number); }
};

/// What has been submitted for one results' folder.
class Ledger {
  public:
    explicit Ledger(std::filesystem::path results);

    std::vector<LedgerEntry> const& entries() const { return entries_; }
    int next_number() const { return next_number_; }
    void write(LedgerEntry const& entry) const;

    /// Refuses to mix settings in the folder, or to take another file's result for an input of the same name.
    void check_compatible(std::string const& identity, std::vector<OutputPlan> const& plans) const;

    /// The job that each input is with, by its file name, among those that have not ended. It asks the batch systems.
    std::map<std::filesystem::path, node::QueuedJob> queued_inputs() const;

    /// Where the last job that had `input` left its messages.
    std::filesystem::path messages_about(std::filesystem::path const& input) const;

    /// Moves records that have been shipped back to their jobs' folders, and lists them all.
    std::vector<std::filesystem::path> gather_records() const;

  private:
    std::filesystem::path results_;
    std::vector<LedgerEntry> entries_; ///< those that were submitted
    int next_number_ = 1;
};

/// Whether a result is whole. Its provenance is written after it.
bool is_done(OutputPlan const& plan);

} // namespace wirespeed
