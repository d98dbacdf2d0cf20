#include "workflows/farm/task.hpp"

#include "core/check.hpp"
#include "core/installation.hpp"
#include "files/journal.hpp"
#include "io/file.hpp"
#include "io/settings.hpp"
#include "workflows/farm/kit.hpp"

#include <future>

namespace wirespeed {
namespace {

namespace fs = std::filesystem;
using Runner = std::function<node::ExitStatus(node::Command const&)>;
constexpr int bad_input = 2;

node::ExitStatus graver(node::ExitStatus first, node::ExitStatus second)
{
    auto const gravity = [](node::ExitStatus status) {
        return std::tuple(status.signal != 0, status.code != 0 && status.code != bad_input, status.code);
    };
    return std::ranges::max(first, second, {}, gravity);
}

/// HTCondor brings back only files that have changed since the job last started, and would leave behind what the job
/// had finished before it was evicted.
void mark_as_new(FarmTask const& task)
{
    for (fs::directory_entry const& entry : fs::directory_iterator(task.output)) {
        std::string const name = entry.path().filename();
        auto const is_its_result = [&](fs::path const& input) { return name.starts_with(input.filename().string()); };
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

node::ExitStatus do_workflow(FarmTask const& task, std::span<std::string const> inputs, Runner const& run)
{
    std::vector<std::string> words = {program_path(), "process", "--resume", "--output=" + task.output + "/"};
    words.insert(words.end(), task.arguments.begin(), task.arguments.end());
    words.insert(words.end(), inputs.begin(), inputs.end());
    node::ExitStatus status = run({words});
    if (status.code == bad_input && inputs.size() > 1) {
        for (std::size_t index = 0; index < inputs.size() && status.signal == 0; ++index) {
            status = graver(status, do_workflow(task, inputs.subspan(index, 1), run));
        }
    }
    return status;
}

} // namespace

void write_task(std::filesystem::path const& path, FarmTask const& task)
{
    report::Json const json = {{"version", 1},          {"arguments", task.arguments}, {"inputs", task.inputs},
                               {"output", task.output}, {"workflows", task.workflows}, {"shipped", task.is_shipped}};
    write_file(path, report::to_text(json, 1) + "\n");
}

FarmTask read_task(std::filesystem::path const& path)
{
    return in_context(path.string(), [&] {
        Setting const root = Setting::from_json(read_text(path));
        root["version"].integer(1, 1);
        FarmTask task{.output = root["output"].text(),
                      .workflows = root["workflows"].integer(1, 1000),
                      .is_shipped = root["shipped"].flag()};
        std::ranges::transform(root["arguments"].items(), std::back_inserter(task.arguments), &Setting::text);
        std::ranges::transform(root["inputs"].items(), std::back_inserter(task.inputs), &Setting::text);
        return task;
    });
}

node::ExitStatus do_task(FarmTask const& task, Runner const& run)
{
    if (task.is_shipped) {
        mark_as_new(task);
    }
    std::vector<std::vector<std::string>> shares(std::min<std::size_t>(task.workflows, task.inputs.size()));
    for (std::size_t index = 0; index < task.inputs.size(); ++index) {
        shares[index % shares.size()].push_back(task.inputs[index]);
    }
    std::vector<std::future<node::ExitStatus>> workflows(shares.size());
    std::ranges::transform(shares, workflows.begin(), [&](std::vector<std::string> const& share) {
        return std::async(std::launch::async, [&] { return do_workflow(task, share, run); });
    });
    node::ExitStatus status;
    for (std::future<node::ExitStatus>& workflow : workflows) {
        status = graver(status, workflow.get());
    }
    if (task.is_shipped && status.code != 0 && status.signal == 0) {
        remove_partial_files(task);
    }
    return status;
}

} // namespace wirespeed
