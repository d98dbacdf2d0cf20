#include "workflows/farm/submit.hpp"

#include "cli/commands.hpp"
#include "cli/progress_bar.hpp"
#include "core/check.hpp"
#include "io/archive.hpp"
#include "io/cells.hpp"
#include "io/data_file.hpp"
#include "io/file.hpp"
#include "workflows/farm/worker.hpp"

namespace wirespeed::cli {
namespace {

using report::Json;

struct SubmitArguments {
    SubmitJob job;
    std::filesystem::path list;
    bool waits = false;
};

/// Rather than a program.
bool is_data_file(std::filesystem::path const& word)
{
    return !container_ending(word).empty() || word.extension() == ".hdf5" || word.extension() == ".h5";
}

Answer answer_for(Submission const& submission, SubmitJob const& job)
{
    Answer answer{
        fmt::format("{} done already, and {} with earlier jobs.", counted(submission.done, "file"), submission.queued),
        {{"done", submission.done},
         {"partial", submission.partial},
         {"queued", submission.queued},
         {"absent", submission.absent},
         {"submitted", submission.submitted},
         {"jobs", 0},
         {"id", report::or_null(submission.ticket.id)},
         {"cluster", report::or_null(submission.ticket.cluster)},
         {"name", report::or_null(submission.ticket.name)}}};
    if (submission.partial > 0) {
        answer.text += fmt::format(" {} incomplete: frames were skipped.", counted(submission.partial, "result"));
    }
    if (submission.array) {
        node::Requests const& asked = submission.array->requests;
        answer.json["jobs"] = submission.array->jobs;
        answer.json["folder"] = (job.files.output / submission.array->folder).string();
        answer.json["requests"] = to_json(asked);
        answer.text += fmt::format("\n{} in {}, each with {}, {} MiB and {}. {}", counted(submission.submitted, "file"),
                                   counted(submission.array->jobs, "job"), counted(asked.cpus, "core"),
                                   asked.memory_mib, counted(asked.gpus, "GPU"),
                                   job.is_dry_run ? fmt::format("Not submitted; that would be: cd {} && {}",
                                                                node::shell_quoted(job.files.output),
                                                                node::shell_line(submission.command))
                                                  : fmt::format("Submitted as {}.", submission.ticket.id));
    }
    return answer;
}

std::string explained(InputStatus const& status, std::filesystem::path const& results)
{
    bool const has_messages = status.state == InputState::failed;
    return fmt::format("{}: {}{}{}", status.input.empty() ? status.result : status.input,
                       status.state == InputState::held ? "its job is held: " : "", status.cause,
                       has_messages ? ": see " + (results / status.job / "errors.txt").string() : "");
}

Answer run(SubmitArguments arguments, std::vector<std::string> const& words)
{
    SubmitJob& job = arguments.job;
    // "--" also ends the options, before frame files whose names begin with a dash.
    if (!words.empty() && is_data_file(words.front())) {
        job.files.inputs.insert(job.files.inputs.end(), words.begin(), words.end());
    } else {
        job.command = words;
    }
    if (!arguments.list.empty()) {
        note_source(arguments.list);
        std::string const text = in_context(arguments.list.string(), [&] { return read_text(arguments.list); });
        for (std::string_view const line : split_lines(text)) {
            job.files.inputs.insert(job.files.inputs.end(), trimmed(line).empty() ? 0 : 1, trimmed(line));
        }
        if (job.files.inputs.empty()) { // a command would run once, with no input
            refuse("{}: it lists no input", arguments.list.string());
        }
    }
    Answer answer = answer_for(submit(job), job);
    if (!arguments.waits) {
        return answer;
    }
    tell("{}\n", answer.text);
    ProgressBar bar("files");
    FarmOutcome const outcome =
        wait_for(job, [&](FarmProgress const& progress) { bar.show(progress.done, progress.total); });
    answer.json["missing"] = Json::array();
    for (InputStatus const& each : outcome.undone) {
        answer.json["missing"].push_back(explained(each, job.files.output));
    }
    answer.json["report"] = outcome.report.figures;
    answer.text = fmt::format("{} of {} done. {} has the whole campaign:\n{}",
                              outcome.total - std::ssize(outcome.undone), counted(outcome.total, "file"),
                              outcome.report.figures["output"].get<std::string>(), outcome.report.summary);
    if (!outcome.undone.empty()) {
        answer.failure =
            fmt::format("{} missing or incomplete; the first is {}", counted(outcome.undone.size(), "result"),
                        explained(outcome.undone.front(), job.files.output));
    }
    return answer;
}

} // namespace

CLI::App& add_submit(CLI::App& program, std::vector<std::string> const& trailing)
{
    auto const given = std::make_shared<SubmitArguments>();
    SubmitJob& job = given->job;
    CLI::App& command =
        add_command(program, "submit", "Spread files over HTCondor or Slurm, for our chain or any program",
                    [=, &trailing] { return run(*given, trailing); });
    command.footer("After \"--\", a command to run on each input in place of our chain. In it, {input} becomes the "
                   "input's path, {url} its URL, and {output} the result's path.");
    command.add_option("inputs", job.files.inputs, "Frame files, raw HDF5, or whatever the command reads")
        ->type_name("FILE|URL");
    command.add_option("--list", given->list, "More of them, one on each line")->type_name("FILE");
    command.add_option("-o,--output", job.files.output, "The folder for the results")->type_name("FOLDER")->required();
    command.add_option("--to", job.system, "The batch system")
        ->check(CLI::IsMember(node::batch_systems()))
        ->type_name("NAME")
        ->required();
    command.add_option("--copy-to", job.copy_to, "A folder on a server, to which the results go")->type_name("URL");
    command
        .add_option("--result", job.result_pattern, "A command's result, with the input's {name} or {stem} [{name}]")
        ->type_name("PATTERN");
    command.add_option("--ship", job.shipped_files, "A file that a command needs, where nothing is shared")
        ->allow_extra_args(false)
        ->type_name("FILE");
    CLI::Option* const dry = command.add_flag("--dry-run", job.is_dry_run, "Only write the jobs' files");
    command.add_flag("--wait", given->waits, "Follow the jobs, and end with one report")->excludes(dry);
    command.add_option("--record", job.record, "Of one such workflow under monitor, for the requests")
        ->type_name("FILE.sqlite");
    add_number(command, "--workflows", job.workflows, 1, 1000, "Processes in each job, which share its GPU");
    add_number(command, "--files-per-job", job.files_per_job, 1, 1e4,
               "At most [one for each workflow, or more to keep to 1000 jobs]");
    command.add_flag("--shared", job.is_shared, "The nodes see these files and this program; always so with Slurm");
    add_number(command, "--retries", job.retries, 0, 100, "After a failure other than bad input");
    add_number(command, "--cpus", job.cpus, 1, 4096, "For each job [as tuned, or as recorded]");
    add_number(command, "--gpus", job.gpus, 0, 1, "For each job [1, unless the device is the CPU]");
    add_size(command, "--memory", job.memory_bytes, "For each job [as recorded, with a margin]");
    add_number(command, "--minutes", job.minutes, 1, 1e6, "Slurm's time limit [from the record, generously]");
    command.add_option("--directive", job.directives, "A line for the submit file, or an option of sbatch")
        ->allow_extra_args(false)
        ->type_name("TEXT");
    command.add_option("--env", job.environment, "A variable for the jobs")
        ->allow_extra_args(false)
        ->type_name("NAME=VALUE");
    add_read_options(command, job.files.tag, job.files.channel_map);
    add_format_options(command, job.files.format);
    command.add_flag("--keep-going", job.files.keep_going, "Skip a bad frame, and name it in the provenance");
    add_chain_options(command, job.options, [&job](Tuned const& tuned) {
        node::Feeding unused;
        apply_settings(tuned.settings, job.options, unused);
        job.options.threads = 0; // that was cut to this node's cores, which are not the jobs'
        job.cores_per_gpu = tuned.cores_per_device();
    });
    return command;
}

void add_work(CLI::App& program)
{
    auto const task = std::make_shared<std::filesystem::path>();
    CLI::App& command = add_command(program, "work", "Do one job of wirespeed submit", [=] {
        SignalRelay relay;
        auto const run_child = [&](node::Command const& workflow) {
            node::Child const child(workflow);
            relay.add(child);
            node::ExitStatus const ended = child.wait();
            relay.forget(child);
            return ended;
        };
        node::ExitStatus status = do_task(*task, {run_child, [&] { return relay.received(); }});
        return Answer{.text = "The job " + status.describe(), .json = {{"exit_status", status.code}}, .ending = status};
    });
    command.group("")->add_option("task", *task)->required();
}

} // namespace wirespeed::cli
