#include "workflows/farm/submit.hpp"

#include "core/arithmetic.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "files/remote/url.hpp"
#include "io/file.hpp"
#include "workflows/farm/array_writer.hpp"

#include <pwd.h>
#include <unistd.h>

#include <random>
#include <unordered_map>

namespace wirespeed {
namespace {

namespace fs = std::filesystem;
using Kind = ResultCheck::Kind;
using Names = std::vector<std::string>;

constexpr int most_jobs = 1000; // by default; Slurm's arrays stop there unless the site has raised it

/// Into runs of neighbouring files, as equal in number as they can be.
std::vector<Names> split(Names const& inputs, SubmitJob const& job)
{
    int const count = static_cast<int>(inputs.size());
    std::size_t const jobs =
        divide_up(count, job.files_per_job.value_or(std::max(job.workflows, divide_up(count, most_jobs))));
    std::vector<Names> shares(jobs);
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        shares[index * jobs / inputs.size()].push_back(inputs[index]);
    }
    return shares;
}

/// Why a job could not read an input; empty if it could, or if only a server can tell.
std::string why_unreadable(std::string const& input)
{
    try {
        if (!input.empty() && !remote::is_url(input)) {
            InputFile const readable(input);
        }
        return {};
    } catch (InputError const& error) {
        return fmt::format("{}: {}", input, error.what());
    }
}

node::Ticket new_ticket(node::BatchSystem const& system, SubmitJob const& job)
{
    std::random_device random;
    passwd const* const user = getpwuid(getuid());
    return {.name = fmt::format("wirespeed-{:08x}{:04x}", random(), random() >> 16U),
            .cluster = system.cluster_for(job.directives),
            .user = user != nullptr ? user->pw_name : ""};
}

class Submitter {
  public:
    Submitter(SubmitJob const& job, JobData const& data)
        : job_(job), data_(data), system_(*node::batch_systems().at(job.system)), ledger_(job.files.output),
          entry_{.number = ledger_.next_number,
                 .system = job.system,
                 .recipe = data.recipe(),
                 .is_dry_run = job.is_dry_run,
                 .ships = !job.is_shared}
    {
    }

    Submission submit()
    {
        check_same_settings();
        ledger_.gather_records();
        Names const missing = sort_inputs();
        if (missing.empty()) {
            if (!entry_.others.empty() ||
                (!ledger_.entries.empty() && ledger_.entries.back().recipe.copy_to != job_.copy_to)) {
                ledger_.write(entry_);
            }
            return submission_;
        }
        entry_.inputs = split(missing, job_);
        entry_.ticket = new_ticket(system_, job_);
        submission_.submitted = static_cast<int>(missing.size());
        entry_.requests = submission_.array.emplace(write_array(job_, data_, entry_)).requests;
        submission_.command = system_.submit_command(entry_.folder() / system_.file_name());
        ledger_.write(entry_);
        if (!job_.is_dry_run) {
            send();
            ledger_.write(entry_);
        }
        submission_.ticket = entry_.ticket;
        return submission_;
    }

  private:
    /// A campaign that has come to nothing so far may change its settings.
    void check_same_settings() const
    {
        if (ledger_.entries.empty() || data_.agrees_with(ledger_.entries.back().recipe)) {
            return;
        }
        for (InputStatus const& each : campaign_status(ledger_).inputs) {
            if (each.has_result() || each.has_job()) {
                refuse("{} {} made with other settings, or another model, version or command: use another folder",
                       (ledger_.results / each.result).string(), each.has_result() ? "was" : "is being");
            }
        }
    }

    /// Counts the inputs by what has become of them, and notes those that the campaign has not heard of.
    /// \return  those that need a job
    Names sort_inputs()
    {
        std::unordered_map<std::string, std::string> owners; // by result
        for (LedgerEntry const& earlier : ledger_.entries) {
            auto const note = [&](std::string const& input) { owners[entry_.recipe.result_name(input)] = input; };
            std::ranges::for_each(earlier.inputs, [&](Names const& inputs) { std::ranges::for_each(inputs, note); });
            std::ranges::for_each(earlier.others, note);
        }
        Ledger foreseen = ledger_;
        foreseen.entries.emplace_back(entry_).others.assign(job_.files.inputs.begin(), job_.files.inputs.end());
        CampaignStatus const campaign = campaign_status(foreseen, {.asks_servers = !job_.is_dry_run});
        std::unordered_map<std::string, InputStatus const*> by_input;
        for (InputStatus const& each : campaign.inputs) {
            by_input[each.input] = &each;
        }

        Names missing;
        Names unreadable;
        for (fs::path const& input : job_.files.inputs) {
            InputStatus const& status = *by_input.at(input);
            auto const owner = owners.find(status.result);
            check_ownership(status, owner != owners.end() ? owner->second : status.check.made_from);
            if (status.has_result()) {
                ++(status.state == InputState::done ? submission_.done : submission_.partial);
            } else if (status.has_job()) {
                ++submission_.queued;
            } else if (std::string const cause = why_unreadable(input); !cause.empty()) {
                unreadable.push_back(cause);
            } else {
                missing.push_back(input);
                continue;
            }
            if (owner == owners.end() || owner->second != status.input) {
                entry_.others.push_back(input);
            }
        }
        tell_of(unreadable);
        return missing;
    }

    /// Refuses to take another file's result for an input's own, or to replace one that is not ours to redo.
    void check_ownership(InputStatus const& status, std::string const& owner) const
    {
        std::string const result = ledger_.results / status.result;
        ResultCheck const& check = status.check;
        if (check.kind == Kind::other_settings) {
            refuse("{}: {}: use another folder", status.input, check.cause);
        }
        bool const is_taken = status.has_job() || (check.kind != Kind::absent && !check.made_from.empty());
        bool const has_moved = check.has_seen_input && check.kind != Kind::outdated;
        if (std::error_code ignored; is_taken && !has_moved && !owner.empty() && owner != status.input &&
                                     !fs::equivalent(owner, status.input, ignored)) {
            refuse("{} is the result of {}, not of {}: use another folder", result, owner, status.input);
        }
    }

    void tell_of(Names const& unreadable)
    {
        submission_.absent = static_cast<int>(unreadable.size());
        if (unreadable.size() == job_.files.inputs.size() && entry_.others.size() == unreadable.size()) {
            refuse("{}", unreadable.front()); // a slip, rather than a purge
        }
        if (!unreadable.empty()) {
            warn(fmt::format("{} cannot be read, and will not be submitted; the first is {}",
                             counted(unreadable.size(), "input"), unreadable.front()));
        }
    }

    /// A busy scheduler may take the jobs, and yet answer too late.
    void send()
    {
        std::string trouble;
        try {
            std::string const answer = node::output_of({.arguments = submission_.command, .folder = ledger_.results});
            system_.take_answer(answer, entry_.ticket);
            trouble = fmt::format("{} gave no id, but: {}", submission_.command.front(), answer);
        } catch (Error const& error) {
            trouble = error.what();
        }
        if (!entry_.ticket.id.empty()) {
            return;
        }
        try {
            system_.look_for(entry_.ticket);
        } catch (Error const& error) {
            warn(error.what());
        }
        if (entry_.ticket.id.empty()) {
            fail("{}; {} does not show the jobs, and submit will look for {} again before it repeats them", trouble,
                 system_.queue_program(), entry_.ticket.name);
        }
        warn(fmt::format("{}; but {} shows that the jobs were taken", trouble, system_.queue_program()));
    }

    SubmitJob const& job_;
    JobData const& data_;
    node::BatchSystem const& system_;
    Ledger ledger_;
    LedgerEntry entry_;
    Submission submission_;
};

} // namespace

Submission submit(SubmitJob const& given)
{
    SubmitJob const job = checked(given);
    if (!job.is_dry_run) {
        node::find_program(node::batch_systems().at(job.system)->submit_command("").front());
    }
    JobData const data(job);
    check_results_apart(job, data.recipe());
    fs::path const& results = job.files.output;
    if (std::error_code error; !fs::create_directories(results / "farm", error) && error) {
        refuse("{}: the folder cannot be made: {}", results.string(), error.message());
    }
    std::unique_ptr<OutputFile> const lock = OutputFile::kept(results / "farm" / "submit", ".lock");
    if (!lock->try_lock()) {
        refuse("{}: another submit is at work on it", results.string());
    }
    return Submitter(job, data).submit();
}

} // namespace wirespeed
