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

/// Some attributes of a job or a slot. Those that it lacks are empty.
class Ad {
  public:
    Ad(Words const& names, std::string const& line)
    {
        std::istringstream fields(line);
        for (std::string const& name : names) {
            std::string& value = values_[name];
            std::getline(fields, value, '\t');
            value = value == "undefined" ? "" : value;
        }
    }

    std::string const& text(std::string const& name) const { return values_.at(name); }
    int number(std::string const& name) const
    {
        return static_cast<int>(std::min(leading_number(text(name)).value_or(0), 1e9));
    }

  private:
    std::map<std::string, std::string> values_;
};

std::vector<Ad> ads_from(Words command, Words const& names)
{
    command.emplace_back("-af:t");
    std::ranges::copy(names, std::back_inserter(command));
    std::istringstream lines(output_of({command}));
    std::vector<Ad> ads;
    for (std::string line; std::getline(lines, line);) {
        ads.emplace_back(names, line);
    }
    return ads;
}

/// None if the collector does not answer.
std::vector<Ad> pool_slots()
{
    try {
        return ads_from({"condor_status", "-constraint", "DynamicSlot =!= true"},
                        {"TotalSlotCpus", "TotalSlotMemory", "TotalSlotGPUs"});
    } catch (Error const&) {
        return {};
    }
}

/// HTCondor leaves such a job idle for ever.
bool is_too_large(Ad const& job, std::vector<Ad> const& slots)
{
    return !slots.empty() && std::ranges::none_of(slots, [&](Ad const& slot) {
        return job.number("RequestCpus") <= slot.number("TotalSlotCpus") &&
               job.number("RequestMemory") <= slot.number("TotalSlotMemory") &&
               job.number("RequestGPUs") <= slot.number("TotalSlotGPUs");
    });
}

class HTCondor final : public BatchSystem {
  public:
    bool can_ship() const override { return true; }
    std::string file_name() const override { return "jobs.sub"; }
    std::string queue_program() const override { return "condor_q"; }

    void check(Words const& directives) const override
    {
        std::regex const queue(R"(^\s*queue(\s|$))", std::regex::icase);
        if (std::ranges::any_of(directives, [&](std::string const& line) { return std::regex_search(line, queue); })) {
            refuse("queue cannot be a directive: the jobs would run twice");
        }
    }

    std::string describe(JobArray const& array) const override
    {
        Requests const& asked = array.requests;
        std::string text = fmt::format(
            "executable = {0}/job.sh\narguments = $(Process)\nbatch_name = {1}\nMY.WirespeedName = \"{1}\"\n"
            "log = {0}/events.log\noutput = {0}/$(Process)/output.txt\nerror = {0}/$(Process)/errors.txt\n\n"
            "request_cpus = {2}\nrequest_memory = {3}MB\nrequest_disk = {4}MB\n",
            array.folder, array.name, asked.cpus, asked.memory_mib, asked.disk_mib);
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
                                          "transfer_input_files = {0}/$(Process)/{1}\n"
                                          "transfer_output_remaps = \"{2} = {0}/$(Process)/{1}/{2}\"\n",
                                          array.folder, shipped_folder, attempts_file)
                            : "should_transfer_files = NO\n";
        for (std::string const& directive : array.directives) {
            text += directive + "\n";
        }
        return text + fmt::format("\nqueue {}\n", array.jobs);
    }

    std::string cluster_for(Words const& /*directives*/) const override { return {}; }

    Words submit_command(std::string const& file) const override { return {"condor_submit", "-terse", file}; }

    void take_answer(std::string const& answer, Ticket& ticket) const override
    {
        if (std::smatch id; std::regex_search(answer, id, std::regex(R"(^\d+)", std::regex::multiline))) {
            ticket.id = id.str();
            try {
                look_for(ticket);
            } catch (Error const&) { // the schedd stays unknown, and the local one is asked
            }
        }
    }

    void look_for(Ticket& ticket) const override
    {
        std::vector<Ad> const jobs =
            ads_from({"condor_q", "-limit", "1", "-constraint", fmt::format("WirespeedName == \"{}\"", ticket.name)},
                     {"ClusterId", "GlobalJobId"});
        if (!jobs.empty()) {
            std::string const& global = jobs.front().text("GlobalJobId"); // "SCHEDD#12.0#TIME"
            ticket.id = jobs.front().text("ClusterId");
            ticket.cluster = global.substr(0, global.find('#'));
        }
    }

    std::vector<QueuedJob> queued(std::string const& cluster, std::string const& user) const override
    {
        enum Status { idle = 1, running, removed, completed, held, sending_output, suspended }; // as JobStatus
        Words command = {"condor_q"};
        if (!cluster.empty()) {
            command.insert(command.end(), {"-name", cluster});
        }
        if (!user.empty()) {
            command.insert(command.end(), {"-allusers", "-constraint", fmt::format("Owner == \"{}\"", user)});
        }
        std::optional<std::vector<Ad>> slots;
        std::map<std::string, int> listed_to; // by array
        std::vector<QueuedJob> jobs;
        for (Ad const& ad : ads_from(command, {"ClusterId", "ProcId", "JobStatus", "WirespeedName", "RemoteHost",
                                               "RequestCpus", "RequestMemory", "RequestGPUs", "TotalSubmitProcs",
                                               "JobMaterializeNextProcId", "LastRejMatchReason", "HoldReason"})) {
            QueuedJob job{ad.text("ClusterId"), ad.number("ProcId"), ad.text("WirespeedName")};
            // With max_idle or max_materialize, the later jobs are not in the queue yet.
            if (int const next = ad.number("JobMaterializeNextProcId"); next > 0 && !listed_to.contains(job.array)) {
                for (int& number = listed_to[job.array] = next; number < ad.number("TotalSubmitProcs"); ++number) {
                    jobs.push_back({job.array, number, job.label});
                }
            }
            int const status = ad.number("JobStatus");
            if (status == removed || status == completed) {
                continue;
            }
            if (status == held) {
                job.state = QueuedJob::State::held;
                job.reason = ad.text("HoldReason");
            } else if (status == running || status == sending_output) {
                job.state = QueuedJob::State::running;
                job.node = ad.text("RemoteHost").substr(ad.text("RemoteHost").find('@') + 1);
            } else {
                job.reason = status == suspended ? "suspended" : ad.text("LastRejMatchReason");
            }
            if (status == idle && !job.reason.empty() &&
                is_too_large(ad, slots ? *slots : slots.emplace(pool_slots()))) {
                job.state = QueuedJob::State::held;
                job.reason =
                    fmt::format("{}, and no machine has {} cores, {} MiB and {} GPUs", trimmed(job.reason),
                                ad.number("RequestCpus"), ad.number("RequestMemory"), ad.number("RequestGPUs"));
            }
            jobs.push_back(std::move(job));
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
