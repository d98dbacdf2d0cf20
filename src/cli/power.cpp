#include "workflows/sizing/power.hpp"

#include "cli/commands.hpp"
#include "core/check.hpp"
#include "files/outputs.hpp"
#include "io/file.hpp"
#include "node/sweeps/limit_guard.hpp"
#include "report/sweeps/power_report.hpp"
#include "report/sweeps/stored_sweep.hpp"

namespace wirespeed::cli {
namespace {

struct PowerArguments {
    PowerJob job;
    report::PowerQuestion question;
    std::filesystem::path from;
    std::filesystem::path output;
    bool restores = false;
    bool prints_unit = false;
};

Answer restore()
{
    Answer answer{"", {{"restored", report::Json::array()}}};
    for (auto const& [uuid, watts] : node::restore_power_limits()) {
        answer.text += fmt::format("{}{} is back at {} W", answer.text.empty() ? "" : "\n", uuid, watts);
        answer.json["restored"].push_back({{"uuid", uuid}, {"limit_w", watts}});
    }
    answer.text = answer.text.empty() ? "No sweep has left a limit changed." : answer.text;
    return answer;
}

Answer run(PowerArguments arguments, std::vector<std::string> const& words)
{
    if (arguments.restores) {
        return restore();
    }
    if (!arguments.from.empty() && !words.empty()) {
        refuse("--from runs nothing, so it takes no command");
    }
    check_distinct({arguments.from}, {arguments.output});
    std::optional<OutputFile> output;
    if (!arguments.output.empty()) {
        output.emplace(arguments.output);
    }
    arguments.job.command = words;
    arguments.job.stop = termination().get_token();
    arguments.job.on_point = [](node::PowerPoint const& point) { // as --from reads it, in case the sweep does not end
        tell("{}{} W, {}{}\n", point.flaw.empty() ? "" : "# ", point.limit_w, point.throughput,
             point.flaw.empty() ? "" : ": " + point.flaw);
    };
    bool const is_live = arguments.from.empty();
    PowerSweepResult const swept =
        is_live ? sweep_power(arguments.job) : PowerSweepResult{{}, report::read_power_points(arguments.from)};
    report::Json figures = report::figures_of(swept.points, arguments.question);
    double const chosen_w = arguments.question.budget_w ? figures["budget"]["limit_w"] : figures["sweet_spot_w"];
    std::string const unit =
        node::power_limit_unit(is_live && !arguments.question.budget_w ? &swept.gpu : nullptr, chosen_w);
    figures["systemd_unit"] = unit;
    if (output) {
        output->write(bytes_of(report::sweep_file_text(arguments.output, figures)));
        output->commit();
    }
    return {arguments.prints_unit ? unit : report::power_advice(figures), figures};
}

} // namespace

CLI::App& add_power(CLI::App& program, std::vector<std::string>& trailing)
{
    auto const given = std::make_shared<PowerArguments>();
    report::PowerQuestion& question = given->question;
    CLI::App& command = add_command(program, "power", "Find the best power limit for a GPU",
                                    [=, &trailing] { return run(*given, trailing); });
    add_trailing_command(command, trailing, "The load [the chain, in the Offline scenario]");
    CLI::Option* const apply = command.add_flag("--apply", given->job.applies,
                                                "Sweep a card's limit, as root; it binds all its users meanwhile");
    CLI::Option* const from =
        command.add_option("--from", given->from, "Analyse lines of \"watts, throughput\" instead")
            ->type_name("FILE")
            ->excludes(apply);
    command.add_flag("--restore", given->restores, "Put back the limit that a killed sweep had found")
        ->excludes(apply)
        ->excludes(from);
    command.add_option("-o,--output", given->output, "The figures, for report and --from; or the page itself")
        ->type_name("FILE.json|html");
    command.add_flag("--systemd", given->prints_unit, "Print a unit that sets the chosen limit at each boot");
    add_number(command, "--keep", question.share, 0.01, 1, "The share of the throughput that the sweet spot keeps");
    CLI::Option* const budget =
        add_number(command, "--budget", question.budget_w, 1, 1e7, "Watts at the wall, to split among the cards")
            ->type_name("X");
    budget->needs(add_number(command, "--cards", question.cards, 1, 10'000, "That share the budget")->needs(budget));
    add_number(command, "--host-watts", question.host_w, 0, 1e7, "What the rest of the node takes of it")
        ->needs(budget);
    add_number(command, "--idle-watts", question.idle_w, 0, 1e4, "What a card takes that does not work")->needs(budget);
    add_number(command, "--supply-efficiency", question.efficiency, 0.1, 1, "Of the node's power supplies")
        ->needs(budget);
    command.add_option("--gpu", given->job.gpu, "The card to sweep [the first]")->type_name("N|UUID");
    add_number(command, "--limits", given->job.limits_w, 1, 1e4, "The watts to try [eight over the card's range]")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("LIST");
    add_number(command, "--duration", given->job.bench.duration_s, 1e-2, 1e5, "Seconds of the chain at each limit [10]")
        ->type_name("X");
    add_load_options(command, given->job.bench);
    return command;
}

} // namespace wirespeed::cli
