#include "cli/commands.hpp"
#include "cli/progress_bar.hpp"
#include "files/file_job.hpp"
#include "files/outputs.hpp"
#include "files/remote/url.hpp"
#include "files/trace.hpp"
#include "files/watch.hpp"
#include "io/file.hpp"

#include <fmt/core.h>

namespace wirespeed::cli {
namespace {

struct ProcessArguments {
    Options options;
    FileJob job;
    std::filesystem::path profile;
    Watch watch;
};

void tell_backlog(Backlog const& backlog)
{
    tell("{}: {}; {} behind, with {} waiting\n", printable(backlog.input.string()), counted(backlog.frames, "frame"),
         in_time_units(backlog.behind_s), counted(backlog.waiting, "file"));
}

Answer process(ProcessArguments const& arguments)
{
    Clock::time_point const start = Clock::now();
    auto [options, job, profile_path, watch] = arguments;
    if (watch.folder.empty()) { // refuse a slip before the slow start
        plan_outputs(job.inputs, job.output, {job.dump, profile_path});
    } else {
        check_watch(job, watch);
    }
    Trace trace;
    std::optional<OutputFile> profile;
    if (!profile_path.empty()) {
        profile.emplace(profile_path);
        options.events = &trace;
    }

    Processor processor(options);
    check_not_source(profile_path);
    job.stop = termination().get_token();
    ProgressBar bar;
    if (watch.folder.empty()) {
        job.on_progress = [&](Progress const& progress) { bar.show(progress.frames, progress.total); };
    }
    watch.on_file = tell_backlog;
    FileJobResult const result =
        watch.folder.empty() ? process_files(processor, job) : watch_folder(processor, job, watch);
    if (profile && (result.resumed_frames < result.frames || !std::filesystem::exists(profile_path))) {
        profile->write(bytes_of(trace.to_json()));
        profile->commit();
    }

    double const seconds = std::chrono::duration<double>(Clock::now() - start).count();
    return {fmt::format("{}: {} with {}, in {:.2f} s on {}", remote::public_name(job.output.native()),
                        counted(result.frames, "frame"), counted(result.rois, "ROI"), seconds,
                        processor.device_names()),
            {{"outputs", std::vector<std::string>(result.outputs.begin(), result.outputs.end())},
             {"frames", result.frames},
             {"resumed_frames", result.resumed_frames},
             {"skipped", result.skipped},
             {"warnings", result.warnings},
             {"rois", result.rois},
             {"device", processor.device_names()},
             {"elapsed_s", seconds}},
            result.skipped.empty() ? ""
                                   : fmt::format("{} skipped; the first is {}", counted(result.skipped.size(), "frame"),
                                                 result.skipped.front())};
}

} // namespace

void add_process(CLI::App& program)
{
    auto const given = std::make_shared<ProcessArguments>();
    CLI::App& command = add_command(program, "process", "Turn ADC frames into charge", [=] { return process(*given); });
    command.add_option("inputs", given->job.inputs, "Frame files (.npz, or .tar with any compression), or raw HDF5")
        ->type_name("FILE|URL");
    command.add_option("-o,--output", given->job.output, "One file for all frames, or a folder for a file per input")
        ->type_name("PATH|URL")
        ->required();
    add_read_options(command, given->job.tag, given->job.channel_map);
    add_format_options(command, given->job.format);
    CLI::Option* const resume =
        command.add_flag("--resume", given->job.resume, "Go on from the last frame that the same job finished");
    command.add_flag("--or-restart", given->job.restarts, "Begin anew if the job has changed, or had skipped frames")
        ->needs(resume);
    command.add_flag("--keep-going", given->job.keep_going, "Skip a bad frame, name it, and exit with 2 at the end");
    command.add_flag("--continuous", given->job.continuous, "The frames are one unbroken readout");
    command.add_flag("--renumber", given->job.renumber, "Number the frames of each output from 0");
    command.add_option("--dump", given->job.dump, "Write the first frame's stage arrays")->type_name("FILE.npz");
    command.add_option("--profile", given->profile, "Write a trace of every stage, for Perfetto")
        ->type_name("FILE.json");
    CLI::Option* const watch =
        command.add_option("--watch", given->watch.folder, "Take each file that appears here, in place of inputs")
            ->type_name("DIR")
            ->excludes("inputs", "--continuous", "--dump", "--profile");
    add_number(command, "--until-idle", given->watch.until_idle_s, 0, 1e9,
               "Stop watching after so many seconds with no file [never]")
        ->needs(watch)
        ->type_name("SECONDS");
    add_chain_options(command, given->options);
}

} // namespace wirespeed::cli
