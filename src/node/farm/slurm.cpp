#include "node/child.hpp"
#include "node/farm/batch_system.hpp"

#include <fmt/format.h>

#include <sstream>

namespace wirespeed::node {
namespace {

class Slurm final : public BatchSystem {
  public:
    bool can_ship() const override { return false; }
    std::string file_name() const override { return "jobs.sbatch"; }

    std::string describe(JobArray const& array) const override
    {
        Requests const& asked = array.requests;
        std::vector<std::string> directives = {"--job-name=wirespeed",
                                               fmt::format("--array=0-{}", array.jobs - 1),
                                               "--requeue",
                                               fmt::format("--output={}/%a/errors.txt", array.folder),
                                               "--open-mode=append",
                                               fmt::format("--cpus-per-task={}", asked.cpus),
                                               fmt::format("--mem={}M", asked.memory_mib)};
        if (asked.gpus > 0) {
            directives.push_back(fmt::format("--gres=gpu:{}", asked.gpus));
        }
        if (asked.minutes) {
            directives.push_back(fmt::format("--time={}", *asked.minutes));
        }
        directives.insert(directives.end(), array.directives.begin(), array.directives.end());
        std::string text = "#!/bin/sh\n";
        for (std::string const& directive : directives) {
            text += fmt::format("#SBATCH {}\n", directive);
        }
        return text + fmt::format(R"(
# Slurm signals every process of a job. This shell waits while the others close their files.
trap 'stopped=1' TERM
{}/job.sh "$SLURM_ARRAY_TASK_ID"
status=$?

# Slurm requeues a preempted job by itself, but not one that fails. Bad input, which exits with 2, would fail again.
if [ $status != 0 ] && [ $status != 2 ] && [ -z "$stopped" ] && [ "${{SLURM_RESTART_COUNT:-0}}" -lt {} ]; then
  scontrol requeue "${{SLURM_ARRAY_JOB_ID}}_$SLURM_ARRAY_TASK_ID"
fi
exit $status
)",
                                  array.folder, array.retries);
    }

    std::vector<std::string> submit_command(std::string const& file) const override
    {
        return {"sbatch", "--parsable", file};
    }

    // Not by --jobs, which fails once Slurm has forgotten the id.
    std::vector<QueuedJob> queued(std::string const& id) const override
    {
        std::istringstream lines(
            output_of({{"squeue", "--me", "--all", "--noheader", "--array", "--format=%F %K %r"}}));
        std::vector<QueuedJob> jobs;
        std::string array;
        std::string number;
        for (std::string reason; lines >> array >> number >> std::ws && std::getline(lines, reason);) {
            if (array == id) {
                bool const is_held = reason.starts_with("JobHeld") || reason.ends_with("held") ||
                                     reason == "PartitionTimeLimit" || reason == "PartitionConfig";
                jobs.push_back({static_cast<int>(leading_number(number).value_or(0)),
                                is_held ? std::optional(reason) : std::nullopt});
            }
        }
        return jobs;
    }
};

} // namespace

BatchSystem const& slurm()
{
    static Slurm const system;
    return system;
}

} // namespace wirespeed::node
