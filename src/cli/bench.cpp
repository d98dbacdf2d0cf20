#include "cli/commands.hpp"

namespace wirespeed::cli {
namespace {

using report::Json;
using report::or_null;

std::string relaxation_of(BenchResult const& result)
{
    return fmt::format("This is a short run, of {:g} s rather than {:g}{}; --official applies the full rules.",
                       result.rules.min_duration_s, node::official_duration_s,
                       result.rules.scenario == node::Scenario::offline
                           ? fmt::format(", and need not have {} frames", node::official_offline_samples)
                           : "");
}

Json to_json(BenchResult const& result, bool is_official)
{
    auto const in_ms = [](std::optional<double> seconds) { return seconds ? Json(*seconds * 1e3) : Json(); };
    node::LoadVerdict const& verdict = result.verdict;
    bool const is_server = result.rules.scenario == node::Scenario::server;
    Json json = {{"scenario", name_of(result.rules.scenario)},
                 {"valid", verdict.is_valid()},
                 {"unmet", Json::array()},
                 {"official", is_official},
                 {"relaxed", is_official ? Json() : Json(relaxation_of(result))},
                 {"frames_per_second", result.log.samples_per_s()},
                 {"real_time_factor", result.real_time_factor},
                 {"latency_ms",
                  {{"p50", in_ms(verdict.latency_s(0.5))},
                   {"p90", in_ms(verdict.latency_s(0.9))},
                   {"p99", in_ms(verdict.latency_s(0.99))},
                   {"max", in_ms(verdict.latency_s(1))},
                   {"estimate", in_ms(verdict.estimate_s)},
                   {"bound", is_server ? in_ms(result.rules.latency_bound_s) : Json()}}},
                 {"offered_frames_per_second", is_server ? Json(result.rules.rate) : Json()},
                 {"highest_frames_per_second", or_null(result.highest_rate)},
                 {"joules_per_frame", or_null(result.joules_per_frame.value)},
                 {"energy_remark", result.joules_per_frame.remark},
                 {"frames", result.log.samples},
                 {"elapsed_s", result.log.elapsed_s},
                 {"disturbances", result.disturbances},
                 {"device", result.device},
                 {"product", result.product},
                 {"workers", result.feeding.workers},
                 {"batch", result.feeding.batch}};
    for (node::UnmetRule const& unmet : verdict.unmet) {
        json["unmet"].push_back({{"rule", unmet.rule}, {"problem", unmet.problem}, {"remedy", unmet.remedy}});
    }
    return json;
}

std::string to_text(BenchResult const& result, bool is_official)
{
    node::LoadVerdict const& verdict = result.verdict;
    std::string text = fmt::format("{} on {} ({}): {}", name_of(result.rules.scenario), result.device, result.product,
                                   verdict.is_valid() ? "VALID" : "INVALID");
    auto const add = [&](std::string const& line) { text += "\n  " + line; };
    for (node::UnmetRule const& unmet : verdict.unmet) {
        add(fmt::format("Unmet: {}. Remedy: {}.", unmet.problem, unmet.remedy));
    }
    if (result.highest_rate) {
        add(fmt::format("The highest rate with 99 % within {} is {} frames a second.",
                        in_time_units(result.rules.latency_bound_s), rounded(*result.highest_rate)));
    }
    add(fmt::format(
        "{} in {}: {} a second, {} times real time{}", counted(result.log.samples, "frame"),
        in_time_units(result.log.elapsed_s), rounded(result.log.samples_per_s()), rounded(result.real_time_factor),
        result.joules_per_frame.value ? fmt::format(", {} J each", rounded(*result.joules_per_frame.value)) : ""));
    if (verdict.latency_s(0)) {
        auto const at = [&](double share) { return in_time_units(verdict.latency_s(share).value()); };
        add(fmt::format("Latency: p50 {}, p90 {}, p99 {}, most {}{}", at(0.5), at(0.9), at(0.99), at(1),
                        verdict.estimate_s ? fmt::format("; p{:.0f} is below {} with 99 % confidence",
                                                         100 * percentile_of(result.rules.scenario),
                                                         in_time_units(*verdict.estimate_s))
                                           : ""));
    }
    for (std::string const& disturbance : result.disturbances) {
        add(fmt::format("Disturbed: {}.", disturbance));
    }
    add(is_official ? "This is MLPerf-style, and no MLPerf result." : relaxation_of(result));
    return text;
}

Answer run(BenchJob job)
{
    job.on_step = [](double rate, bool holds) {
        tell("{} frames a second: {}\n", rounded(rate), holds ? "holds" : "too many");
    };
    BenchResult const result = run_bench(job);
    return {.text = to_text(result, job.is_official),
            .json = to_json(result, job.is_official),
            .failure = result.log.failure};
}

} // namespace

void add_bench(CLI::App& program)
{
    auto const job = std::make_shared<BenchJob>();
    CLI::App& command = add_command(program, "bench", "Load the chain as MLPerf would, with a verdict on the run",
                                    [=] { return run(*job); });
    add_choice(command, "--scenario", job->scenario, node::scenario_names(), "The kind of load [offline]");
    CLI::Option* const duration =
        add_number(command, "--duration", job->duration_s, 0, 1e6, "The least seconds that a run must last [5]")
            ->type_name("X");
    command.add_flag("--official", job->is_official, "The full rules: 600 s, and 24,576 frames in Offline")
        ->excludes(duration);
    add_number(command, "--max-duration", job->max_duration_s, 1e-3, 1e7,
               "Begin no frame after this many seconds of a run [60, unless official]")
        ->type_name("X");
    add_number(command, "--queries", job->queries, 1, 1e8, "Exactly this many [as many as the rules need]");
    add_number(command, "--rate", job->rate, 1e-3, 1e6,
               "Frames a second: Server's arrivals [search], or what Offline expects [measure]")
        ->type_name("X");
    add_number(command, "--latency-ms", job->latency_bound_ms, 1e-3, 1e8,
               "Server's bound for 99 % of the frames [50 on a GPU, 5000 on the CPU]")
        ->type_name("X");
    add_decimal(command, "--seed", job->seed, "For Server's arrivals")->capture_default_str();
    add_load_options(command, *job);
}

} // namespace wirespeed::cli
