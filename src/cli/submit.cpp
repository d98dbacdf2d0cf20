#include "workflows/farm/submit.hpp"

#include "cli/commands.hpp"
#include "cli/progress_bar.hpp"
#include "core/check.hpp"
#include "io/cells.hpp"
#include "io/data_file.hpp"
#include "workflows/farm/task.hpp"

namespace wirespeed::cli {
namespace {

using report::Json;

struct SubmitArguments {
    SubmitJob job;
    std::filesystem::path list;
    bool waits = false;
};

Answer answer_for(Submission const& submission, SubmitJob const& job)
{
    Answer answer{
        fmt::format("{} done already, and {} with earlier jobs.", counted(submission.done, "file"), submission.queued),
        {{"done", submission.done},
         {"queued", submission.queued},
         {"submitted", submission.submitted},
         {"jobs", 0},
         {"id", report::or_null(submission.id)}}};
    if (submission.array) {
        node::Requests const& asked = submission.array->requests;
        answer.json["jobs"] = submission.array->jobs;
        answer.json["folder"] = (job.files.output / submission.array->folder).string();
        answer.json["requests"] = {{"cpus", asked.cpus},
                                   {"memory_mib", asked.memory_mib},
                                   {"disk_mib", asked.disk_mib},
                                   {"gpus", asked.gpus},
                                   {"gpu_memory_mib", asked.gpu_memory_mib},
                                   {"minutes", report::or_null(asked.minutes)}};
        answer.text += fmt::format("\n{} in {}, each with {}, {} MiB and {}. {}", counted(submission.submitted, "file"),
                                   counted(submission.array->jobs, "job"), counted(asked.cpus, "core"),
                                   asked.memory_mib, counted(asked.gpus, "GPU"),
                                   job.is_dry_run ? fmt::format("Not submitted; that would be: cd {} && {}",
                                                                node::shell_quoted(job.files.output),
                                                                node::shell_line(submission.command))
                                                  : fmt::format("Submitted as {}.", submission.id));
    }
    return answer;
}

Answer run(SubmitArguments arguments)
{
    SubmitJob& job = arguments.job;
    if (!arguments.list.empty()) {
        std::string const text = in_context(arguments.list.string(), [&] { return read_text(arguments.list); });
        for (std::string_view const line : split_lines(text)) {
            job.files.inputs.insert(job.files.inputs.end(), trimmed(line).empty() ? 0 : 1, trimmed(line));
        }
    }
    Answer answer = answer_for(submit(job), job);
    if (!arguments.waits) {
        return answer;
    }
    fmt::print(stderr, "{}\n", answer.text);
    ProgressBar bar("files");
    FarmOutcome const outcome =
        wait_for(job, [&](FarmProgress const& progress) { bar.show(progress.done, progress.total); });
    answer.json["missing"] = outcome.missing;
    answer.json["report"] = outcome.report ? outcome.report->figures : Json();
    answer.text = fmt::format("{} of {} done.", job.files.inputs.size() - outcome.missing.size(),
                              counted(job.files.inputs.size(), "file"));
    if (outcome.report) {
        answer.text += fmt::format(" {}: {}", outcome.report->figures["output"].get<std::string>(),
                                   outcome.report->figures["verdict"].get<std::string>());
    }
    if (!outcome.missing.empty()) {
        answer.failure = fmt::format("{} missing, which the same command would submit again; the first is {}",
                                     counted(outcome.missing.size(), "result"), outcome.missing.front());
    }
    return answer;
}

} // namespace

void add_submit(CLI::App& program)
{
    auto const given = std::make_shared<SubmitArguments>();
    SubmitJob& job = given->job;
    CLI::App& command =
        add_command(program, "submit", "Spread frame files over HTCondor or Slurm", [=] { return run(*given); });
    command.add_option("inputs", job.files.inputs, "Frame files, or raw HDF5")->type_name("FILE");
    command.add_option("--list", given->list, "More of them, one on each line")->type_name("FILE");
    command.add_option("-o,--output", job.files.output, "The folder for the results")->type_name("FOLDER")->required();
    command.add_option("--to", job.system, "The batch system")
        ->check(CLI::IsMember(node::batch_systems()))
        ->type_name("NAME")
        ->required();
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
}

void add_work(CLI::App& program)
{
    auto const task = std::make_shared<std::filesystem::path>();
    CLI::App& command = add_command(program, "work", "Do one job of wirespeed submit", [=] {
        SignalRelay relay;
        node::ExitStatus status = do_task(read_task(*task), [&](node::Command const& workflow) {
            node::Child const child(workflow);
            relay.add(child);
            node::ExitStatus const ended = child.wait();
            relay.forget(child);
            return ended;
        });
        return Answer{.text = "The job " + status.describe(), .json = {{"exit_status", status.code}}, .ending = status};
    });
    command.group("")->add_option("task", *task)->required();
}

} // namespace wirespeed::cli
