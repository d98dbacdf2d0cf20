#include "workflows/farm/job_history.hpp"

#include "core/text.hpp"
#include "io/cells.hpp"
#include "io/file.hpp"

#include <regex>

namespace wirespeed {
namespace {

namespace fs = std::filesystem;

constexpr int killed = 128 + 9;
constexpr char const* unexplained = "its job was killed, or its node was lost";

struct Queue {
    std::vector<node::QueuedJob> jobs;
    std::string silence;
};

Queue ask(LedgerEntry const& entry)
{
    try {
        return {node::batch_systems().at(entry.system)->queued(entry.ticket.cluster, entry.ticket.user)};
    } catch (Error const& error) {
        return {.silence = fmt::format("the queue cannot be read: {}", error.what())};
    }
}

std::string last_messages(fs::path const& path)
{
    try {
        InputFile const file(path);
        std::uint64_t const count = std::min<std::uint64_t>(file.size(), 2000);
        return std::string(trimmed(as_text(file.read(file.size() - count, count).bytes())));
    } catch (InputError const&) {
        return {};
    }
}

/// Slurm writes why it ends a job among the job's messages. A job that could not start has only those.
std::string death_of(JobHistory const& job, fs::path const& errors, std::size_t inputs)
{
    auto const is_explained = [](auto const& each) { return each.second.exit_status < 128; };
    if (job.queued || (!job.attempts.empty() && job.attempts.back().outcomes.size() == inputs &&
                       std::ranges::all_of(job.attempts.back().outcomes, is_explained))) {
        return {};
    }
    static std::regex const verdict(R"(DUE TO [A-Z]+( [A-Z]+)*|oom.kill)");
    std::string const messages = last_messages(errors);
    if (std::smatch found; std::regex_search(messages, found, verdict)) {
        return "Slurm ended its job: " + (found.str().starts_with("oom") ? "OUT OF MEMORY" : found.str().substr(7));
    }
    return job.attempts.empty() ? messages.substr(messages.rfind('\n') + 1) : "";
}

} // namespace

std::vector<Try> JobHistory::tries_of(std::size_t place) const
{
    std::vector<Try> tries;
    for (Attempt const& attempt : attempts) {
        if (!tries.empty() && tries.back().outcome.value().exit_status == 0 && !attempt.outcomes.contains(place)) {
            continue;
        }
        bool const is_last = &attempt == &attempts.back();
        Try& now = tries.emplace_back(Try{attempt.node});
        if (auto const found = attempt.outcomes.find(place); found != attempt.outcomes.end()) {
            now.outcome = found->second;
        } else if (!is_last || !is_running() || entry->ships) {
            now.outcome = {killed, unexplained};
        }
        if (is_last && !death.empty() && now.outcome.value().exit_status >= 128) {
            now.outcome.value().cause = death;
        }
    }
    if (is_running() && (entry->ships || attempts.empty()) &&
        (tries.empty() || tries.back().outcome.value().exit_status != 0)) { // its log is still on the node
        tries.push_back({queued.value().node});
    } else if (attempts.empty() && !death.empty() && !entry->ticket.name.empty()) { // the first release kept no log
        tries.push_back({"", InputOutcome{1, death}});
    }
    return tries;
}

std::vector<JobHistory> job_histories(Ledger const& ledger)
{
    std::map<std::tuple<std::string, std::string, std::string>, Queue> queues;
    std::vector<JobHistory> jobs;
    for (LedgerEntry const& entry : ledger.entries) {
        if (entry.inputs.empty()) {
            continue;
        }
        std::tuple const where(entry.system, entry.ticket.cluster, entry.ticket.user);
        Queue const& queue = queues.contains(where) ? queues[where] : queues[where] = ask(entry);
        std::map<std::size_t, node::QueuedJob> queued;
        for (node::QueuedJob const& job : queue.jobs) {
            if (job.belongs_to(entry.ticket)) {
                queued[job.number] = job;
            }
        }
        for (std::size_t number = 0; number < entry.inputs.size(); ++number) {
            JobHistory& job = jobs.emplace_back(JobHistory{&entry, entry.folder_of(number)});
            fs::path const folder = ledger.results / job.folder;
            job.queued = queued.contains(number) ? std::optional(queued[number]) : std::nullopt;
            job.silence = entry.is_dry_run ? "" : queue.silence;
            job.attempts = read_attempts((entry.ships ? folder / node::shipped_folder : folder) / node::attempts_file);
            job.death = death_of(job, folder / "errors.txt", entry.inputs[number].size());
        }
    }
    return jobs;
}

double busy_seconds(std::vector<JobHistory> const& jobs)
{
    std::vector<std::pair<double, double>> spans;
    for (JobHistory const& job : jobs) {
        for (Attempt const& attempt : job.attempts) {
            bool const goes_on = &attempt == &job.attempts.back() && job.is_running() && !job.entry->ships;
            double end = goes_on ? unix_time_s() : attempt.began_unix_s;
            for (auto const& [place, outcome] : attempt.outcomes) {
                end = std::max(end, outcome.ended_unix_s);
            }
            spans.emplace_back(attempt.began_unix_s, end);
        }
    }
    std::ranges::sort(spans);
    double total = 0;
    double reached = 0;
    for (auto const& [begin, end] : spans) {
        total += std::max(end - std::max(begin, reached), 0.0);
        reached = std::max(reached, end);
    }
    return total;
}

} // namespace wirespeed
