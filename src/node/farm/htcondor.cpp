#include "node/child.hpp"
#include "node/farm/batch_system.hpp"

#include <fmt/format.h>

#include <sstream>

namespace wirespeed::node {
namespace {

class HTCondor final : public BatchSystem {
  public:
    bool can_ship() const override { return true; }
    std::string file_name() const override { return "jobs.sub"; }

    std::string describe(JobArray const& array) const override
    {
        Requests const& asked = array.requests;
        std::string text = fmt::format(
            "executable = {0}/job.sh\narguments = $(Process)\nbatch_name = wirespeed\n"
            "log = {0}/events.log\noutput = {0}/$(Process)/output.txt\nerror = {0}/$(Process)/errors.txt\n\n"
            "request_cpus = {1}\nrequest_memory = {2}MB\nrequest_disk = {3}MB\n",
            array.folder, asked.cpus, asked.memory_mib, asked.disk_mib);
        if (asked.gpus > 0) {
            text += fmt::format("request_gpus = {}\n", asked.gpus);
        }
        if (asked.gpu_memory_mib > 0) {
            text += fmt::format("require_gpus = Capability >= 8.0 && GlobalMemoryMb >= {}\n", asked.gpu_memory_mib);
        }
        text += fmt::format(
            "\n# Bad input, which exits with 2, would only fail again.\nmax_retries = {}\nretry_until = 2\n\n",
            array.retries);
        text += array.ships ? fmt::format("# An evicted job takes its partial files along, and goes on from them.\n"
                                          "should_transfer_files = YES\nwhen_to_transfer_output = ON_EXIT_OR_EVICT\n"
                                          "transfer_input_files = {}/$(Process)/{}\n",
                                          array.folder, shipped_folder)
                            : "should_transfer_files = NO\n";
        for (std::string const& directive : array.directives) {
            text += directive + "\n";
        }
        return text + fmt::format("\nqueue {}\n", array.jobs);
    }

    std::vector<std::string> submit_command(std::string const& file) const override
    {
        return {"condor_submit", "-terse", file};
    }

    std::vector<QueuedJob> queued(std::string const& id) const override
    {
        constexpr int removed = 3;
        constexpr int completed = 4;
        constexpr int held = 5;
        std::istringstream lines(output_of({{"condor_q", id, "-af", "ProcId", "JobStatus", "HoldReason"}}));
        std::vector<QueuedJob> jobs;
        int number = 0;
        int status = 0;
        for (std::string reason; lines >> number >> status >> std::ws && std::getline(lines, reason);) {
            if (status != removed && status != completed) {
                jobs.push_back({number, status == held ? std::optional(reason) : std::nullopt});
            }
        }
        return jobs;
    }
};

} // namespace

BatchSystem const& htcondor()
{
    static HTCondor const system;
    return system;
}

} // namespace wirespeed::node
