#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace wirespeed::node {

/// What one job asks for.
struct Requests {
    int cpus = 1;
    int memory_mib = 0;
    int disk_mib = 0;
    int gpus = 0;
    int gpu_memory_mib = 0;
    std::optional<int> minutes;
};

/// Jobs that differ only in their number. Paths are relative to the results' folder, and need no quoting.
struct JobArray {
    std::string folder; ///< holds job.sh, which takes a job's number
    int jobs = 0;
    Requests requests;
    int retries = 0; ///< after a failure other than bad input; an eviction is not a failure
    /// Whether the batch system carries `shipped_folder(...)` to the job, and its new files back to the results'
    /// folder.
    bool ships = false;
    std::vector<std::string> directives; ///< the site's own, as they stand
};

inline constexpr char const* shipped_folder = "wirespeed-job"; ///< in the folder that has a job's number

struct QueuedJob {
    int number;
    std::optional<std::string> hold; ///< why it will not run until someone steps in
};

class BatchSystem {
  public:
    virtual ~BatchSystem() = default;

    virtual bool can_ship() const = 0;

    /// The name of the file that describes an array, and its text.
    virtual std::string file_name() const = 0;
    virtual std::string describe(JobArray const& array) const = 0;

    /// To be run in the results' folder. It prints the array's id first.
    virtual std::vector<std::string> submit_command(std::string const& file) const = 0;

    /// Those of an array that have not ended.
    virtual std::vector<QueuedJob> queued(std::string const& id) const = 0;
};

BatchSystem const& htcondor();
BatchSystem const& slurm();

/// By the names that `--to` takes.
inline std::map<std::string, BatchSystem const*> batch_systems()
{
    return {{"condor", &htcondor()}, {"slurm", &slurm()}};
}

} // namespace wirespeed::node
