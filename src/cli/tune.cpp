#include "workflows/sizing/tune.hpp"

#include "cli/commands.hpp"
#include "core/check.hpp"
#include "files/outputs.hpp"
#include "io/file.hpp"

#include <fmt/ranges.h>

#include <regex>

namespace wirespeed::cli {
namespace {

using report::Json;

struct TuneArguments {
    TuneJob job;
    bool is_for_files = false;
    std::filesystem::path output;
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

Answer run(TuneArguments arguments)
{
    TuneJob& job = arguments.job;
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
        fmt::print(stderr, "{}: {}\n", listed(trial.choice),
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

void add_tune(CLI::App& program)
{
    auto const given = std::make_shared<TuneArguments>();
    TuneJob& job = given->job;
    CLI::App& command = add_command(program, "tune", "Search for the best settings for this system, and save them",
                                    [=] { return run(*given); });
    command.add_option("inputs", job.files.inputs, "Frame files, for --files")->type_name("FILE");
    command.add_option("-o,--output", given->output, "The settings [named after the device and the scenario]")
        ->type_name("FILE.json");
    CLI::Option* const files =
        command.add_flag("--files", given->is_for_files, "Tune from file to file, and find the cores that a GPU needs");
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
}

} // namespace wirespeed::cli
