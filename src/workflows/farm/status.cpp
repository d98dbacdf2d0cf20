#include "workflows/farm/status.hpp"

#include "core/text.hpp"
#include "core/threads.hpp"
#include "files/remote/url.hpp"
#include "io/file.hpp"
#include "workflows/farm/job_history.hpp"

#include <fstream>
#include <unordered_map>
#include <unordered_set>

namespace wirespeed {
namespace {

namespace fs = std::filesystem;
using Kind = ResultCheck::Kind;

/// An input, and the jobs that have had it.
struct Trail {
    InputStatus status;
    std::vector<std::pair<JobHistory const*, std::size_t>> jobs; ///< with its place in each; the oldest first
    std::string seal;                                            ///< if its result is whole
};

class Census {
  public:
    Census(Ledger const& ledger, StatusOptions const& options)
        : ledger_(ledger), recipe_(ledger.entries.back().recipe), options_(options),
          jobs_(job_histories(ledger)) // before the results, or a job that ends meanwhile would seem lost
    {
    }

    CampaignStatus status()
    {
        follow_inputs();
        check_results();
        CampaignStatus campaign;
        int made = 0;
        for (Trail& trail : trails_) {
            judge(trail, campaign.nodes);
            made += trail.status.has_result() && trail.status.attempts > 0 ? 1 : 0;
            campaign.inputs.push_back(std::move(trail.status));
        }
        campaign.moving_jobs = static_cast<int>(std::ranges::count_if(jobs_, [](JobHistory const& job) {
            return job.queued && job.queued->state != node::QueuedJob::State::held;
        }));
        if (double const busy_s = busy_seconds(jobs_); made > 0 && busy_s > 0) {
            campaign.inputs_per_hour = 3600 * made / busy_s;
        }
        return campaign;
    }

  private:
    /// An input is known by its result's name, so one that has moved keeps its history.
    void follow_inputs()
    {
        std::unordered_map<std::string, std::size_t> places;
        auto const trail_of = [&](std::string const& input) -> Trail& {
            auto const [place, is_new] = places.try_emplace(recipe_.result_name(input), trails_.size());
            Trail& trail = is_new ? trails_.emplace_back() : trails_[place->second];
            trail.status.input = input;
            trail.status.result = place->first;
            return trail;
        };
        auto job = jobs_.begin();
        for (LedgerEntry const& entry : ledger_.entries) {
            for (std::vector<std::string> const& inputs : entry.inputs) {
                for (std::size_t place = 0; place < inputs.size(); ++place) {
                    trail_of(inputs[place]).jobs.emplace_back(&*job, place);
                }
                ++job;
            }
            std::ranges::for_each(entry.others, trail_of);
        }
    }

    void add_jobs_seals(std::unordered_set<std::string>& sealed) const
    {
        for (JobHistory const& job : jobs_) {
            for (Attempt const& attempt : job.attempts) {
                for (auto const& [place, outcome] : attempt.outcomes) {
                    sealed.insert(outcome.seal);
                }
            }
        }
        sealed.erase("");
    }

    void check_results()
    {
        fs::path const memo = ledger_.results / "farm" / "verified.txt";
        std::unordered_set<std::string> sealed;
        std::ifstream lines(memo);
        sealed.insert(std::istream_iterator<std::string>(lines), {});
        std::size_t const remembered = sealed.size();
        add_jobs_seals(sealed);

        Servers servers;
        Threads().for_each(static_cast<int>(trails_.size()), [&](int index, int /*slot*/) {
            Trail& trail = trails_[index];
            std::string const& input = trail.status.input;
            std::string const seal = seal_of(ledger_.results, recipe_, input);
            bool const is_sealed = !options_.reads_all && sealed.contains(seal);
            bool const asks = options_.asks_servers && (remote::is_url(input) || !recipe_.copy_to.empty());
            trail.status.check = is_sealed && !asks ? ResultCheck{Kind::whole}
                                                    : check_result(ledger_.results, recipe_, input,
                                                                   {asks ? &servers : nullptr, !is_sealed});
            trail.seal = trail.status.check.kind == Kind::whole ? seal : "";
        });

        std::string seals;
        bool has_news = false;
        for (Trail const& trail : trails_) {
            seals += trail.seal.empty() ? "" : trail.seal + "\n";
            has_news = has_news || (!trail.seal.empty() && !sealed.contains(trail.seal));
        }
        try {
            if (has_news || (options_.reads_all && remembered > 0)) {
                write_file(memo, seals);
            }
        } catch (Error const&) { // whoever may only read the folder waits longer next time
        }
    }

    static void count_tries(std::span<Try const> tries, InputStatus& status, std::map<std::string, NodeOutcomes>& nodes)
    {
        for (Try const& each : tries) {
            status.node = each.node;
            if (each.outcome && !each.node.empty()) {
                ++nodes[each.node].all;
                nodes[each.node].failures += each.outcome->exit_status != 0 ? 1 : 0;
            }
        }
        status.attempts += static_cast<int>(tries.size());
    }

    static void judge(Trail& trail, std::map<std::string, NodeOutcomes>& nodes)
    {
        InputStatus& status = trail.status;
        node::QueuedJob const* queued = nullptr;
        std::optional<InputOutcome> last;
        std::string const* silence = nullptr;
        for (auto const& [job, place] : trail.jobs) {
            std::vector<Try> const tries = job->tries_of(place);
            count_tries(tries, status, nodes);
            if (!tries.empty() || !job->entry->is_dry_run || job->queued || status.job.empty()) {
                last = tries.empty() ? std::nullopt : tries.back().outcome;
                status.job = job->folder;
            }
            // A job that is through with an input does not come back to it. One that ships it still has it.
            bool const is_through = last && last->exit_status == 0 && !tries.empty() && job->is_running();
            queued = job->queued && !is_through ? &*job->queued : queued;
            silence = job->silence.empty() ? silence : &job->silence;
        }
        give_state(trail, queued, last, silence);
    }

    /// \param silence  why a queue that may have the input did not answer
    static void give_state(Trail& trail, node::QueuedJob const* queued, std::optional<InputOutcome> const& last,
                           std::string const* silence)
    {
        InputStatus& status = trail.status;
        Kind const kind = status.check.kind;
        bool const has_failed = last && last->exit_status != 0;
        if (kind == Kind::whole || (kind == Kind::partial && queued == nullptr)) {
            status.state = kind == Kind::whole ? InputState::done : InputState::partial;
            status.cause = status.check.cause;
        } else if (queued != nullptr) {
            take_from_queue(status, *queued, has_failed ? last->cause : "");
        } else if (silence != nullptr) {
            fail("{}", *silence);
        } else if (has_failed && kind != Kind::outdated && kind != Kind::damaged) {
            status.state = InputState::failed;
            status.cause = last->cause;
        } else {
            status.cause = why_missing(trail, last.has_value());
        }
        if (status.state != InputState::done) {
            status.cause = printable(status.cause);
        }
    }

    static void take_from_queue(InputStatus& status, node::QueuedJob const& job, std::string const& last_failure)
    {
        using State = node::QueuedJob::State;
        status.state = job.state == State::held      ? InputState::held
                       : job.state == State::running ? InputState::running
                                                     : InputState::queued;
        status.cause = job.reason;
        if (!last_failure.empty() && job.state != State::held) {
            status.cause += (status.cause.empty() ? "last time: " : "; last time: ") + last_failure;
        }
    }

    static std::string why_missing(Trail const& trail, bool has_run)
    {
        InputStatus const& status = trail.status;
        std::string cause = status.check.cause;
        if (std::error_code ignored;
            !status.input.empty() && !remote::is_url(status.input) && !fs::exists(status.input, ignored)) {
            return cause + (cause.empty() ? "" : ", and ") + "there is no such input";
        }
        if (!cause.empty()) {
            return cause;
        }
        if (has_run) {
            return "its result has been deleted, or did not come back";
        }
        bool const was_submitted = !trail.jobs.empty() && !trail.jobs.back().first->entry->ticket.id.empty();
        return was_submitted ? "its job left the queue without a result" : "it has not been submitted";
    }

    Ledger const& ledger_;
    Recipe const& recipe_;
    StatusOptions const& options_;
    std::vector<JobHistory> jobs_;
    std::vector<Trail> trails_;
};

} // namespace

std::size_t CampaignStatus::count(InputState state) const
{
    return std::ranges::count(inputs, state, &InputStatus::state);
}

std::optional<double> CampaignStatus::seconds_left() const
{
    auto const left = static_cast<double>(count(InputState::queued) + count(InputState::running));
    return inputs_per_hour && left > 0 ? std::optional(3600 * left / *inputs_per_hour) : std::nullopt;
}

CampaignStatus campaign_status(Ledger const& ledger, StatusOptions const& options)
{
    return ledger.entries.empty() ? CampaignStatus() : Census(ledger, options).status();
}

Ledger open_campaign(fs::path const& results)
{
    Ledger ledger(results);
    if (ledger.entries.empty()) {
        refuse("{}: it is not a folder of results from submit", results.string());
    }
    return ledger;
}

} // namespace wirespeed
