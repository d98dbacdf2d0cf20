#include "workflows/show.hpp"

#include "cli/commands.hpp"
#include "core/check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <regex>

namespace wirespeed::cli {
namespace {

Answer run(ShowJob const& job)
{
    ShowResult const result = show(job);
    return {fmt::format("{}: frame {} ({})", job.output.string(), result.frame, fmt::join(result.columns, ", ")),
            {{"output", job.output.string()}, {"frame", result.frame}, {"columns", result.columns}}};
}

void add_interval(CLI::App& command, std::string const& name, std::optional<Interval>& interval)
{
    auto const parse = [name, &interval](std::string const& text) {
        std::smatch ends;
        if (!std::regex_match(text, ends, std::regex(R"((-?\d{1,9}):(-?\d{1,9}))")) ||
            std::stoi(ends[1]) > std::stoi(ends[2])) {
            refuse("{} takes a range such as 100:300, not \"{}\"", name, text);
        }
        interval = {std::stoi(ends[1]), std::stoi(ends[2])};
    };
    command.add_option_function<std::string>(name, parse, "Zoom in on these")->type_name("FIRST:LAST");
}

template <class T>
void add_choices(CLI::App& command, std::string const& name, std::set<T>& chosen,
                 std::map<std::string, T> const& choices, std::string const& help)
{
    auto const choose = [&chosen, choices](std::vector<std::string> const& names) {
        chosen.clear();
        for (std::string const& each : names) {
            chosen.insert(choices.at(each));
        }
    };
    command.add_option_function<std::vector<std::string>>(name, choose, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember(choices))
        ->type_name("LIST");
}

} // namespace

void add_show(CLI::App& program)
{
    auto const job = std::make_shared<ShowJob>();
    CLI::App& command = add_command(program, "show", "Draw an event", [=] { return run(*job); });
    command.add_option("frames", job->inputs, "ADC, charge or truth frames, drawn side by side")
        ->type_name("FILE")
        ->required();
    command.add_option("-o,--output", job->output, "The picture")->type_name("FILE.png")->required();
    add_decimal(command, "--frame", job->frame, "Its number [the first]");
    add_read_options(command, job->tag, job->channel_map);
    add_choices(command, "--panels", job->panels,
                {{"raw", Panel::raw}, {"deconvolved", Panel::deconvolved}, {"rois", Panel::rois}},
                "What to draw of ADC frames [all; no ROIs if a result is given]");
    add_choices(command, "--planes", job->planes, {{"U", 0}, {"V", 1}, {"W", 2}}, "Which to draw [all]");
    add_interval(command, "--channels", job->channels);
    add_interval(command, "--ticks", job->ticks);
    add_number(command, "--adc-limit", job->adc_limit, 1e-3, 1e9, "The count at which the colours end")->type_name("X");
    add_number(command, "--charge-limit", job->charge_limit, 1e-3, 1e9, "The same, in electrons per tick")
        ->type_name("X");
    add_number(command, "--panel-width", job->panel_width, 200, 4000, "In pixels");
    add_chain_options(command, job->options);
}

} // namespace wirespeed::cli
