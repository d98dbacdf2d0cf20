#include "workflows/inspect.hpp"

#include "cli/commands.hpp"

namespace wirespeed::cli {
namespace {

Answer run(InspectJob const& job)
{
    InspectResult const result = inspect(job);
    Answer answer{fmt::format("{}: {}\n{}: what was found, to give as --detector", job.output.string(), result.verdict,
                              result.description.string()),
                  {{"output", job.output.string()}, {"description", result.description.string()}}};
    answer.json.update(result.figures);
    return answer;
}

} // namespace

void add_inspect(CLI::App& program)
{
    auto const job = std::make_shared<InspectJob>();
    CLI::App& command =
        add_command(program, "inspect", "Report on the channels' noise and faults", [=] { return run(*job); });
    command.add_option("inputs", job->inputs, "ADC frame files, or raw HDF5")->type_name("FILE")->required();
    command.add_option("-o,--output", job->output, "The page")->type_name("FILE.html")->required();
    command.add_option("--description", job->description, "What was found, to give as --detector [beside the page]")
        ->type_name("FILE.jsonnet");
    add_number(command, "--frames", job->frames, 1, 1e9, "Read only the first so many [all]");
    add_read_options(command, job->tag, job->channel_map);
    add_chain_options(command, job->options);
}

} // namespace wirespeed::cli
