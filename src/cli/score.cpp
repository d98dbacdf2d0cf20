#include "workflows/score.hpp"

#include "cli/commands.hpp"

#include <fmt/core.h>

namespace wirespeed::cli {
namespace {

Answer run(ScoreJob const& job)
{
    Scores const scores = score(job);
    Answer answer{"plane  efficiency  purity     bias   error", {{"frames", scores.frames}}};
    for (int plane = 0; plane < plane_count; ++plane) {
        sim::Tally const& tally = scores.planes[plane];
        answer.text += fmt::format("\n{:5} {:11.3f} {:7.3f} {:+8.3f} {:7.3f}", plane_names[plane], tally.efficiency(),
                                   tally.purity(), tally.bias(), tally.error());
        answer.json[std::string(plane_names[plane])] = describe(tally);
    }
    return answer;
}

} // namespace

void add_score(CLI::App& program)
{
    auto const job = std::make_shared<ScoreJob>();
    CLI::App& command =
        add_command(program, "score", "Compare charge frames with the true charge", [=] { return run(*job); });
    command.add_option("result", job->result, "Charge frames")->type_name("FILE")->required();
    command.add_option("truth", job->truth, "The true charge of the same events")->type_name("FILE")->required();
    command.add_option("--tag", job->tag, "Which of the result's arrays to read, if it has several")->type_name("TAG");
    command.add_flag("--live", job->only_live, "Leave out the channels that the result masks as bad");
    add_detector_option(command, job->detector);
}

} // namespace wirespeed::cli
