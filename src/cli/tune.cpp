#include "workflows/sizing/tune.hpp"

#include "cli/commands.hpp"
#include "core/check.hpp"
#include "files/outputs.hpp"
#include "io/file.hpp"
#include "workflows/sizing/tune_command.hpp"

#include <fmt/ranges.h>

#include <regex>

namespace wirespeed::cli {
namespace {

using report::Json;

struct TuneArguments {
    TuneJob job;
    bool is_for_files = false;
    std::filesystem::path output;
    std::vector<std::string> placeholders;
};

std::string listed(node::Choice const& choice)
{
    std::vector<std::string> parts;
    for (auto const& [name, value] : choice) {
        parts.push_back(fmt::format("{} {:g}", name, value));
    }
    return fmt::format("{}", fmt::join(parts, ", "));
}

std::filesystem::path usual_name(Tuned const& tuned)
{
    return fmt::format("wirespeed-{}-{}.json", std::regex_replace(tuned.product, std::regex("[^A-Za-z0-9]+"), "-"),
                       tuned.scenario);
}

Json measured(TuneResult const& result)
{
    Json json = {{"figure", result.figure},
                 {"before", result.before},
                 {"after", result.after},
                 {"noise_percent", 100 * result.search.noise},
                 {"trials", result.search.trials.size()},
                 {"ran_out_of_time", result.search.ran_out_of_time}};
    for (auto const& [cores, rate] : result.frames_per_s_by_cores) {
        json["by_cores"].push_back({{"cores", cores}, {"frames_per_second", rate}});
    }
    return json;
}

std::string listed(Values const& values)
{
    std::vector<std::string> parts;
    for (auto const& [name, value] : values) {
        parts.push_back(printable(fmt::format("{} {}", name, value)));
    }
    return fmt::format("{}", fmt::join(parts, ", "));
}

Answer tune_other_program(TuneArguments const& arguments, std::vector<std::string> const& words)
{
    CommandTuneJob job{.command = words, .budget_s = arguments.job.budget_s, .stop = termination().get_token()};
    std::ranges::transform(arguments.placeholders, std::back_inserter(job.placeholders), parse_placeholder);
    job.on_trial = [](CommandTrial const& trial) {
        tell("{}: {}\n", listed(trial.values), trial.seconds ? in_time_units(*trial.seconds) : trial.failure);
    };
    std::optional<OutputFile> output;
    if (!arguments.output.empty()) {
        output.emplace(arguments.output);
    }

    CommandTuneResult const result = tune_command(job);
    std::vector<std::string> const best = node::filled(words, result.best);
    Answer answer{fmt::format("{}\nIts time went from {} to {}, with a noise of {:.1f} %, in {}{}.",
                              node::shell_line(best), in_time_units(result.first_s), in_time_units(result.best_s),
                              100 * result.noise, counted(result.trials.size(), "trial"),
                              result.ran_out_of_time ? "; the time ran out before the search did" : ""),
                  {{"settings", result.best},
                   {"command", best},
                   {"before_s", result.first_s},
                   {"after_s", result.best_s},
                   {"noise_percent", 100 * result.noise},
                   {"ran_out_of_time", result.ran_out_of_time}}};
    for (CommandTrial const& trial : result.trials) {
        answer.json["trials"].push_back({{"settings", trial.values},
                                         {"elapsed_s", report::or_null(trial.seconds)},
                                         {"failure", report::or_null(trial.failure)}});
    }
    if (output) {
        output->write(bytes_of(report::to_text(answer.json, 2) + "\n"));
        output->commit();
    }
    return answer;
}

Answer run(TuneArguments arguments, std::vector<std::string> const& words)
{
    TuneJob& job = arguments.job;
    if (arguments.is_for_files) { // "--" also ends the options
        job.files.inputs.insert(job.files.inputs.end(), words.begin(), words.end());
    } else if (!words.empty() || !arguments.placeholders.empty()) {
        return tune_other_program(arguments, words);
    }
    if (arguments.is_for_files && job.files.inputs.empty() && !job.bench.input.empty()) {
        job.files.inputs = {job.bench.input};
    }
    if (arguments.is_for_files == job.files.inputs.empty()) {
        refuse("{}", arguments.is_for_files ? "--files needs some frame files"
                                            : "frame files go with --files, or after --input");
    }
    check_distinct(job.files.inputs, {arguments.output});
    check_distinct({job.bench.input}, {arguments.output});
    OutputFile const writable(arguments.output.empty() ? "wirespeed-settings.json"
                                                       : arguments.output); // before the long search
    job.files.tag = job.bench.read.tag;
    job.files.channel_map = job.bench.read.channel_map;
    job.files.stop = termination().get_token();
    job.files.output = job.files.output.empty() ? std::filesystem::temp_directory_path() : job.files.output;
    bool const is_rate = arguments.is_for_files || job.bench.scenario == node::Scenario::offline;
    job.on_trial = [&](node::Trial const& trial) {
        double const score = trial.score.value();
        tell("{}: {}\n", listed(trial.choice),
             is_rate ? rounded(score) + " frames a second" : in_time_units(1 / score));
    };

    TuneResult const result = tune(job);
    std::filesystem::path const output = arguments.output.empty() ? usual_name(result.tuned) : arguments.output;
    Answer answer{fmt::format("{}: {}\n{} went from {} to {}, with a noise of {:.1f} %, in {}{}.", output.string(),
                              listed(result.tuned.settings), result.figure, rounded(result.before),
                              rounded(result.after), 100 * result.search.noise,
                              counted(result.search.trials.size(), "trial"),
                              result.search.ran_out_of_time ? "; the time ran out before the search did" : ""),
                  to_json(result.tuned, measured(result))};
    write_file(output, report::to_text(answer.json, 2) + "\n");
    answer.json["output"] = output.string();
    if (arguments.is_for_files) {
        int const cores = result.tuned.cores_per_device().value();
        answer.json["cores_per_gpu"] = cores;
        answer.text += fmt::format("\nGive each device {}{}.", counted(cores, "core"),
                                   cores == result.frames_per_s_by_cores.back().first
                                       ? ", which is all that there were: more may be faster still"
                                       : "");
    }
    return answer;
}

} // namespace

CLI::App& add_tune(CLI::App& program, std::vector<std::string> const& trailing)
{
    auto const given = std::make_shared<TuneArguments>();
    TuneJob& job = given->job;
    CLI::App& command = add_command(program, "tune", "Search for the best settings for this system, and save them",
                                    [=, &trailing] { return run(*given, trailing); });
    command.footer("After \"--\", a command whose own settings are searched in place of ours: see --try.");
    command.add_option("inputs", job.files.inputs, "Frame files, for --files")->type_name("FILE");
    command.add_option("-o,--output", given->output, "The settings [named after the device and the scenario]")
        ->type_name("FILE.json");
    CLI::Option* const files =
        command.add_flag("--files", given->is_for_files, "Tune from file to file, and find the cores that a GPU needs");
    command.add_option("--try", given->placeholders, "Values for {NAME} in the command; the first is the one to beat")
        ->allow_extra_args(false)
        ->type_name("NAME=A,B,C")
        ->excludes(files);
    add_choice(command, "--scenario", job.bench.scenario, node::scenario_names(), "Or else for this load [offline]")
        ->excludes(files);
    add_number(command, "--time", job.budget_s, 0, 1e6, "The budget, in seconds; --gpu-memory is that of memory");
    add_number(command, "--duration", job.bench.duration_s, 1e-3, 1e5, "Seconds for each trial [1; 2 with --files]")
        ->type_name("X");
    add_number(command, "--rate", job.bench.rate, 1e-3, 1e6, "Server's frames a second [80 % of what it can take]")
        ->type_name("X")
        ->excludes(files);
    command.add_option("--scratch", job.files.output, "Where --files writes [the temporary folder]")
        ->type_name("FOLDER")
        ->needs(files);
    add_format_options(command, job.files.format);
    add_load_options(command, job.bench);
    return command;
}

} // namespace wirespeed::cli
