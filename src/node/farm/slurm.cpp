#include "core/check.hpp"
#include "core/text.hpp"
#include "node/child.hpp"
#include "node/farm/batch_system.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <sstream>

namespace wirespeed::node {
namespace {

using Words = std::vector<std::string>;

/// The value of the last of some options of sbatch, such as "-M|--clusters?". One directive may hold several.
std::optional<std::string> option_in(Words const& directives, std::string const& names)
{
    std::regex const option(fmt::format(R"((?:^|\s)(?:{})(?:=|\s+|$|(?![-a-z]))(\S*))", names));
    std::optional<std::string> value;
    for (std::string const& directive : directives) {
        if (std::smatch found; std::regex_search(directive, found, option)) {
            value = found[1];
        }
    }
    return value;
}

/// Whether waiting cannot cure a pending job's reason. The names are those of squeue's manual and of Slurm's "Job
/// Reason Codes". Limits on a user's or a group's running jobs pass by themselves; those on one job do not.
bool is_stuck(std::string const& reason)
{
    static std::regex const stuck(
        "held|JobHold|special.?exit|DependencyNeverSatisfied|BadConstraints|Partition(Config|NodeLimit|TimeLimit)|"
        "^Invalid|NotAllowed|not permitted|MaxMemPerLimit|DeadLine|Reservation(Deleted|Invalid)|"
        "(QOS|Assoc)Max.*Per(Job|Node)|QOSMin",
        std::regex::icase);
    return std::regex_search(reason, stuck);
}

/// Empty if it cannot be learned.
std::string local_cluster()
{
    try {
        std::string const settings = output_of({{"scontrol", "show", "config"}});
        std::smatch name;
        std::regex_search(settings, name, std::regex(R"(ClusterName\s*=\s*(\S+))"));
        return name[1];
    } catch (Error const&) {
        return {};
    }
}

std::vector<QueuedJob> listed(std::string const& cluster, Words const& filter)
{
    // Not by --jobs, which fails once Slurm has forgotten an id. The comment comes last, since it is free text.
    Command command{{"squeue", "--all", "--states=all", "--noheader", "--array", "--format=%F %K %r|%T|%B|%j %k"}};
    std::ranges::copy(filter, std::back_inserter(command.arguments));
    if (!cluster.empty() && cluster != local_cluster()) { // the option needs an accounting database
        command.arguments.push_back("--clusters=" + cluster);
    }
    command.unset = {"SQUEUE_ACCOUNT", "SQUEUE_LICENSES", "SQUEUE_NAMES",  "SQUEUE_PARTITION",
                     "SQUEUE_QOS",     "SQUEUE_USERS",    "SQUEUE_FORMAT2"};

    static std::regex const ended("BOOT_FAIL|CANCELLED|COMPLETED|DEADLINE|FAILED|NODE_FAIL|OUT_OF_MEMORY|PREEMPTED|"
                                  "REVOKED|TIMEOUT");
    static std::regex const at_work("RUNNING|COMPLETING|CONFIGURING|RESIZING|SIGNALING|STAGE_OUT");
    std::map<std::string, bool> stuck; // by reason; there are few, and maybe thousands of jobs
    std::vector<QueuedJob> jobs;
    std::istringstream lines(output_of(command));
    for (std::string line; std::getline(lines, line);) {
        std::istringstream fields(line);
        QueuedJob job;
        std::string state;
        if (!(fields >> job.array >> job.number >> std::ws)) { // a cluster's heading, or a job that is no array's
            continue;
        }
        std::getline(std::getline(std::getline(std::getline(fields, job.reason, '|'), state, '|'), job.node, '|'),
                     job.label);
        if (std::regex_match(state, ended)) {
            continue;
        }
        job.reason = job.reason == "None" ? "" : job.reason;
        if (std::regex_match(state, at_work)) {
            job.state = QueuedJob::State::running;
        } else {
            if (!stuck.contains(job.reason)) {
                stuck[job.reason] = is_stuck(job.reason);
            }
            bool const is_held = stuck[job.reason] || state.ends_with("_HOLD") || state == "SPECIAL_EXIT";
            job.state = is_held ? QueuedJob::State::held : QueuedJob::State::waiting;
            job.reason = job.reason.empty() && state != "PENDING" ? state : job.reason;
            job.node.clear();
        }
        jobs.push_back(std::move(job));
    }
    return jobs;
}

class Slurm final : public BatchSystem {
  public:
    bool can_ship() const override { return false; }
    std::string file_name() const override { return "jobs.sbatch"; }
    std::string queue_program() const override { return "squeue"; }

    void check(Words const& directives) const override
    {
        if (option_in(directives, "-D|--chdir")) {
            refuse("--chdir cannot be a directive: the jobs find their files from the results' folder");
        }
        if (option_in(directives, "-J|--job-name") && option_in(directives, "--comment")) {
            refuse("--job-name and --comment cannot both be directives: the jobs are known by one of them");
        }
    }

    std::string describe(JobArray const& array) const override
    {
        Requests const& asked = array.requests;
        Words directives = {"--job-name=" + array.name,
                            "--comment=" + array.name,
                            fmt::format("--array=0-{}", array.jobs - 1),
                            "--requeue",
                            fmt::format("--output={}/%a/errors.txt", array.folder),
                            "--open-mode=append"};
        // sbatch refuses some pairs of options, and adds up others.
        auto const add_unless = [&](std::string const& rivals, std::string const& directive) {
            directives.insert(directives.end(), option_in(array.directives, rivals) ? 0 : 1, directive);
        };
        add_unless("--cpus-per-gpu", fmt::format("--cpus-per-task={}", asked.cpus));
        add_unless("--mem-per-cpu|--mem-per-gpu", fmt::format("--mem={}M", asked.memory_mib));
        if (asked.gpus > 0) {
            add_unless("-G|--gpus|--gpus-per-node|--gpus-per-task|--gpus-per-socket",
                       fmt::format("--gres=gpu:{}", asked.gpus));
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

    std::string cluster_for(Words const& directives) const override
    {
        // For sbatch, the environment overrules the script.
        for (char const* const variable : {"SBATCH_CLUSTERS", "SLURM_CLUSTERS"}) {
            if (char const* const named = std::getenv(variable)) {
                return named;
            }
        }
        std::optional<std::string> const named = option_in(directives, "-M|--clusters?");
        return named ? *named : local_cluster();
    }

    Words submit_command(std::string const& file) const override { return {"sbatch", "--parsable", file}; }

    void take_answer(std::string const& answer, Ticket& ticket) const override
    {
        if (std::smatch parts;
            std::regex_search(answer, parts, std::regex(R"(^(\d+)(?:;(\S+))?)", std::regex::multiline))) {
            ticket.id = parts[1];
            ticket.cluster = parts[2].matched ? parts[2] : ticket.cluster;
        }
    }

    void look_for(Ticket& ticket) const override
    {
        std::vector<QueuedJob> const jobs = listed(ticket.cluster, {"--me", "--name=" + ticket.name});
        ticket.id = jobs.empty() ? "" : jobs.front().array;
    }

    std::vector<QueuedJob> queued(std::string const& cluster, std::string const& user) const override
    {
        return listed(cluster, {user.empty() ? "--me" : "--user=" + user});
    }
};

} // namespace

BatchSystem const& slurm()
{
    static Slurm const system;
    return system;
}

} // namespace wirespeed::node
