#include "cli/commands.hpp"
#include "core/check.hpp"
#include "io/file.hpp"
#include "report/sweeps/pack_report.hpp"
#include "report/sweeps/stored_sweep.hpp"

#include <fmt/ranges.h>

namespace wirespeed::cli {
namespace {

struct PackArguments {
    node::PackSettings settings;
    std::filesystem::path output;
};

void show(std::size_t gpus, node::PackPoint const& point)
{
    tell("{} on each of {}: {}, {} jobs an hour{}{}\n", point.copies, counted(gpus, "GPU"),
         in_time_units(point.elapsed_s), rounded(3600 * point.jobs_per_s),
         point.gpu_memory_mib ? fmt::format(", {:.0f} MiB", *point.gpu_memory_mib) : "",
         point.disturbances.empty() ? "" : fmt::format("; disturbed: {}", fmt::join(point.disturbances, "; ")));
}

Answer run(PackArguments arguments, std::vector<std::string> const& words)
{
    if (words.empty()) {
        refuse("pack needs a command, after \"--\"");
    }
    std::optional<OutputFile> output;
    if (!arguments.output.empty()) {
        output.emplace(arguments.output);
    }
    arguments.settings.command = words;
    arguments.settings.stop = termination().get_token();
    arguments.settings.on_point = show;
    report::Json const figures = report::figures_of(node::pack(arguments.settings));
    if (output) {
        output->write(bytes_of(report::sweep_file_text(arguments.output, figures)));
        output->commit();
    }
    return {report::pack_advice(figures), figures};
}

} // namespace

CLI::App& add_pack(CLI::App& program, std::vector<std::string>& trailing)
{
    auto const given = std::make_shared<PackArguments>();
    node::PackSettings& settings = given->settings;
    CLI::App& command = add_command(program, "pack", "Find how many copies of any job to run on each GPU",
                                    [=, &trailing] { return run(*given, trailing); });
    add_trailing_command(command, trailing, "The job; {copy} in it becomes each copy's number");
    command.add_option("-o,--output", given->output, "The figures, for report; or the page itself")
        ->type_name("FILE.json|html");
    add_number(command, "--max-copies", settings.most_copies, 1, 1000, "On each GPU");
    add_number(command, "--gpus", settings.gpu_counts, 1, 1000, "How many GPUs to use; a sweep for each [all]")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("LIST");
    add_number(command, "--cores", settings.cores, 1, 65536, "Each copy's OMP_NUM_THREADS [an equal share]");
    add_number(command, "--spare-memory", settings.spare_memory, 0, 0.9,
               "The share of the memory that is never counted on");
    command.add_flag("!--no-warm-up", settings.warms_up, "Leave out the first run, which fills the caches");
    CLI::Option* const known =
        add_number(command, "--cpu-seconds", settings.cpu_s, 1e-6, 1e9, "The job's time on one core, to compare with")
            ->type_name("X");
    command.add_flag("--measure-cpu", settings.measures_cpu, "Measure that, with the GPUs hidden")->excludes(known);
    return command;
}

} // namespace wirespeed::cli
