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
    std::string name;   ///< unique, unlike a batch system's ids, which recur and differ between clusters
    int jobs = 0;
    Requests requests;
    int retries = 0; ///< after a failure other than bad input; an eviction is not a failure
    /// Whether the batch system carries `shipped_folder(...)` to the job, and its new files back to the results'
    /// folder.
    bool ships = false;
    std::vector<std::string> directives; ///< the site's own, as they stand
};

inline constexpr char const* shipped_folder = "wirespeed-job"; ///< in the folder that has a job's number

/// A job's log of its attempts. One that is shipped comes back into its `shipped_folder`, so that a retry has it.
inline constexpr char const* attempts_file = "wirespeed-attempts.jsonl";

/// Where an array was sent, and what it is called there.
struct Ticket {
    std::string name;    ///< the array's own; the first release gave none
    std::string id;      ///< empty until it is known
    std::string cluster; ///< Slurm's cluster or HTCondor's schedd; empty if it is not known
    std::string user;    ///< empty for whoever asks
};

struct QueuedJob {
    enum class State { waiting, running, held }; ///< a held one will not run until someone steps in

    std::string array; ///< its id
    int number = 0;
    std::string label; ///< has the array's name in it
    State state = State::waiting;
    std::string reason; ///< why it does not run, in the batch system's words
    std::string node;

    bool belongs_to(Ticket const& ticket) const
    {
        bool const has_names = !ticket.name.empty() && !label.empty();
        return has_names ? label.find(ticket.name) != std::string::npos : array == ticket.id;
    }
};

class BatchSystem {
  public:
    virtual ~BatchSystem() = default;

    virtual bool can_ship() const = 0;

    /// The name of the file that describes an array, and its text.
    virtual std::string file_name() const = 0;
    virtual std::string describe(JobArray const& array) const = 0;

    /// Refuses those that would take the jobs out of our sight.
    virtual void check(std::vector<std::string> const& directives) const = 0;

    /// Where such directives send an array, if that can be told beforehand.
    virtual std::string cluster_for(std::vector<std::string> const& directives) const = 0;

    /// To be run in the results' folder.
    virtual std::vector<std::string> submit_command(std::string const& file) const = 0;

    /// Completes a ticket from what that command printed.
    virtual void take_answer(std::string const& answer, Ticket& ticket) const = 0;

    /// Completes it from the queue, for a submission that gave no answer. The id stays empty if it is not there.
    virtual void look_for(Ticket& ticket) const = 0;

    /// The program that lists the queue.
    virtual std::string queue_program() const = 0;

    /// All of a user's jobs on a cluster that have not ended.
    virtual std::vector<QueuedJob> queued(std::string const& cluster, std::string const& user) const = 0;
};

BatchSystem const& htcondor();
BatchSystem const& slurm();

/// By the names that `--to` takes.
inline std::map<std::string, BatchSystem const*> batch_systems()
{
    return {{"condor", &htcondor()}, {"slurm", &slurm()}};
}

} // namespace wirespeed::node
