#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace wirespeed {

/// How the work on one input ended.
struct InputOutcome {
    int exit_status = 0;
    std::string cause; ///< of a failure
    std::string seal;  ///< of a whole result, as `seal_of` gives it
    double ended_unix_s = 0;
};

/// One start of a job.
struct Attempt {
    double began_unix_s = 0;
    std::string node;
    std::map<std::size_t, InputOutcome> outcomes; ///< by the input's place in the job
};

/// None if there is no such log. A line that a crash has cut short is passed over.
std::vector<Attempt> read_attempts(std::filesystem::path const& log);

/// Adds an attempt to a job's log: a line of JSON now, and one for each outcome.
class AttemptLog {
  public:
    explicit AttemptLog(std::filesystem::path path);

    /// Thread-safe. It sets the time.
    void add(std::size_t input, InputOutcome const& outcome);

  private:
    void append(std::string const& line);

    std::filesystem::path path_;
    std::mutex mutex_;
};

double unix_time_s();

} // namespace wirespeed
