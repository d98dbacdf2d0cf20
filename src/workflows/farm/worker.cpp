#include "workflows/farm/worker.hpp"

#include "core/installation.hpp"
#include "core/log.hpp"
#include "files/journal.hpp"
#include "files/provenance.hpp"
#include "files/remote/transfer.hpp"
#include "files/remote/url.hpp"
#include "node/farm/batch_system.hpp"
#include "workflows/farm/attempts.hpp"
#include "workflows/farm/other_program.hpp"
#include "workflows/farm/verify.hpp"

#include <csignal>
#include <future>

namespace wirespeed {
namespace {

namespace fs = std::filesystem;
using Kind = ResultCheck::Kind;
using Places = std::vector<std::size_t>; ///< of inputs, in the task

node::ExitStatus graver(node::ExitStatus first, node::ExitStatus second)
{
    auto const gravity = [](node::ExitStatus status) {
        return std::tuple(status.signal != 0, status.code != 0 && status.code != bad_input_status, status.code);
    };
    return std::ranges::max(first, second, {}, gravity);
}

/// A shipped job's log must lie among its results to be carried back. It comes to a retry with the task, and to an
/// evicted job where it was.
fs::path log_of(FarmTask const& task, fs::path const& task_file)
{
    fs::path beside = task_file.parent_path() / node::attempts_file;
    if (!task.is_shipped) {
        return beside;
    }
    fs::path carried = fs::path(task.output) / node::attempts_file;
    if (read_attempts(beside).size() > read_attempts(carried).size()) {
        fs::copy_file(beside, carried, fs::copy_options::overwrite_existing);
    }
    return carried;
}

/// HTCondor brings back only files that have changed since the job last started, and would leave behind what the job
/// had finished before it was evicted.
void mark_as_new(FarmTask const& task)
{
    for (fs::directory_entry const& entry : fs::directory_iterator(task.output)) {
        std::string const name = entry.path().filename();
        auto const is_its_result = [&](std::string const& input) {
            return name.starts_with(task.recipe.result_name(input));
        };
        if (entry.is_regular_file() && (name.ends_with(".sqlite") || std::ranges::any_of(task.inputs, is_its_result))) {
            fs::last_write_time(entry.path(),
                                fs::file_time_type::clock::now() + std::chrono::seconds(2)); // it compares seconds
        }
    }
}

/// A retry starts afresh, so they would only litter the results.
void remove_partial_files(FarmTask const& task)
{
    for (fs::directory_entry const& entry : fs::directory_iterator(task.output)) {
        if (entry.path().extension() == OutputFile::partial_suffix || entry.path().extension() == Journal::suffix) {
            fs::remove(entry.path());
        }
    }
}

/// Returns `work()`, or the ending that stands for its error.
Ending caught(auto const& work)
{
    try {
        return work();
    } catch (std::exception const& error) {
        warn(error.what());
        return {{dynamic_cast<InputError const*>(&error) != nullptr ? bad_input_status : 1}, error.what()};
    }
}

class Worker {
  public:
    Worker(fs::path const& task_file, Launcher const& launcher)
        : task_(read_task(task_file)), launcher_(launcher), earlier_(read_attempts(log_of(task_, task_file))),
          log_(log_of(task_, task_file))
    {
    }

    node::ExitStatus work()
    {
        if (task_.is_shipped) {
            mark_as_new(task_);
        }
        Places left;
        for (std::size_t place = 0; place < task_.inputs.size(); ++place) {
            left.insert(left.end(), needs_work(place) ? 1 : 0, place);
        }
        std::vector<Places> shares(std::min<std::size_t>(task_.workflows, left.size()));
        for (std::size_t index = 0; index < left.size(); ++index) {
            shares[index % shares.size()].push_back(left[index]);
        }
        std::vector<std::future<void>> workflows(shares.size());
        std::ranges::transform(shares, workflows.begin(), [&](Places const& share) {
            return std::async(std::launch::async, [&] { do_share(share); });
        });
        std::ranges::for_each(workflows, &std::future<void>::get);
        if (task_.is_shipped && status_.code != 0 && stop_signal() == 0) {
            remove_partial_files(task_);
        }
        return status_;
    }

  private:
    ResultCheck check(std::size_t place, Servers* servers = nullptr) const
    {
        return check_result(task_.output, task_.recipe, task_.inputs[place], {servers});
    }

    fs::path provenance_of(std::size_t place) const
    {
        return fs::path(task_.output) / task_.recipe.provenance_name(task_.inputs[place]);
    }

    bool needs_work(std::size_t place)
    {
        bool const has_succeeded = std::ranges::any_of(earlier_, [&](Attempt const& attempt) {
            return attempt.outcomes.contains(place) && attempt.outcomes.at(place).exit_status == 0;
        });
        if (has_succeeded && task_.is_shipped) { // its result has gone back, or is here to go
            return false;
        }
        ResultCheck const found = check(place, &servers_);
        if (has_succeeded && found.kind == Kind::whole) {
            return false;
        }
        if (is_made(found)) {
            finish(place, found, {});
            return false;
        }
        fs::remove(provenance_of(place)); // or `process` may take the old result for finished
        return true;
    }

    static bool is_made(ResultCheck const& found)
    {
        return found.kind == Kind::whole || found.kind == Kind::partial || found.kind == Kind::uncopied;
    }

    /// Our chain takes a share at once, since it is slow to start. What that leaves undone is tried one by one, so that
    /// each failure has its own cause.
    void do_share(Places share)
    {
        if (task_.recipe.command.empty() && share.size() > 1) {
            run_chain(share);
            std::erase_if(share, [&](std::size_t place) {
                ResultCheck const found = check(place);
                if (is_made(found)) {
                    finish(place, found, {});
                }
                return is_made(found);
            });
        }
        for (std::size_t const place : share) {
            Ending const ending = caught([&] { return run_alone(place); });
            finish(place, check(place), ending);
        }
    }

    Ending run_alone(std::size_t place)
    {
        if (int const signal = stop_signal(); signal != 0) {
            node::ExitStatus const stopped{128 + signal, signal};
            return {stopped, "its job " + stopped.describe()};
        }
        return task_.recipe.command.empty() ? run_chain({place})
                                            : noted(run_other_program(task_, task_.inputs[place], launcher_));
    }

    Ending run_chain(Places const& share)
    {
        std::vector<std::string> words = {program_path(), "process", "--resume", "--or-restart",
                                          "--output=" + task_.output + "/"};
        std::ranges::copy(task_.arguments, std::back_inserter(words));
        std::ranges::transform(share, std::back_inserter(words),
                               [&](std::size_t place) { return task_.inputs[place]; });
        return noted(launcher_.run_and_listen({words}));
    }

    /// A batch system may signal our children before us. A crash is no request to stop.
    Ending noted(Ending ending)
    {
        if (int const signal = ending.status.signal; signal == SIGTERM || signal == SIGINT || signal == SIGHUP) {
            childs_signal_ = signal;
        }
        return ending;
    }

    int stop_signal() const { return std::max(launcher_.signal(), childs_signal_.load()); }

    /// The provenance goes last, since it marks a result as whole. Ours stays, and says where the result is.
    void copy_result(std::size_t place) const
    {
        fs::path const result = fs::path(task_.output) / task_.recipe.result_name(task_.inputs[place]);
        auto const upload = [&](fs::path const& file) {
            return remote::upload(file, remote::url_in(task_.recipe.copy_to, file.filename().native()));
        };
        nlohmann::json provenance = nlohmann::json::parse(read_text(provenance_of(place)));
        provenance["copied_to"] = describe(upload(result));
        upload(provenance_of(place));
        write_file(provenance_of(place), to_text(provenance, 2) + "\n");
        fs::remove(result);
    }

    /// What was made counts, however the program ended.
    void finish(std::size_t place, ResultCheck found, Ending ending)
    {
        std::string const& input = task_.inputs[place];
        if (found.kind == Kind::uncopied) {
            ending = caught([&] { return copy_result(place), Ending(); });
            found = check(place);
        }
        if (found.kind == Kind::whole) {
            log_.add(place, {.seal = seal_of(task_.output, task_.recipe, input)});
            return;
        }
        if (found.kind == Kind::partial) {
            ending = {{bad_input_status}, found.cause};
        } else if (ending.status.code == 0) {
            ending = {{1}, found.cause.empty() ? "no result was written" : found.cause};
        }
        std::string_view cause = ending.cause;
        cause.remove_prefix(cause.starts_with(input + ": ") ? input.size() + 2 : 0);
        log_.add(place, {ending.status.code, std::string(cause)});
        std::scoped_lock const lock(status_mutex_);
        status_ = graver(status_, ending.status);
    }

    FarmTask task_;
    Launcher const& launcher_;
    std::vector<Attempt> earlier_;
    AttemptLog log_;
    Servers servers_;
    std::atomic<int> childs_signal_ = 0;
    std::mutex status_mutex_;
    node::ExitStatus status_;
};

} // namespace

node::ExitStatus do_task(fs::path const& task_file, Launcher const& launcher)
{
    return Worker(task_file, launcher).work();
}

} // namespace wirespeed
