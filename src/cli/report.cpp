#include "workflows/report.hpp"

#include "cli/commands.hpp"

namespace wirespeed::cli {

void add_report(CLI::App& program)
{
    auto const job = std::make_shared<ReportJob>();
    CLI::App& command = add_command(program, "report", "Make one page of records, profiles and other tools' logs", [=] {
        Report const made = make_report(*job);
        return Answer{made.summary, made.figures};
    });
    command
        .add_option("inputs", job->inputs,
                    "Records, profiles, nvidia-smi logs or Nsight exports; or one folder from submit")
        ->type_name("FILE")
        ->required();
    command.add_option("-o,--output", job->output, "The page [none: only the summary]")->type_name("FILE.html");
}

} // namespace wirespeed::cli
