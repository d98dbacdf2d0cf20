#include "workflows/validate.hpp"

#include "cli/commands.hpp"
#include "cli/progress_bar.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace wirespeed::cli {
namespace {

using Json = nlohmann::ordered_json;

Json to_json(validation::PlaneFigures const& plane)
{
    auto const pair = [](validation::FoundAndTrue<double> both) {
        return Json{{"found", both.found}, {"truth", both.truth}};
    };
    Json json = {{"noise_lit_fraction", plane.noise.lit_fraction()},
                 {"point_bias", plane.faint.bias},
                 {"point_width_ticks", pair(plane.bright.width_ticks)},
                 {"point_width_pitches", pair(plane.bright.width_pitches)},
                 {"separation_in_time_mm", pair(plane.separation_in_time)},
                 {"separation_across_wires_mm", pair(plane.separation_across_wires)},
                 {"events", describe(plane.mixed)}};
    for (std::size_t index = 0; index < plane.angles.size(); ++index) {
        json["angles"].push_back({{"angle_deg", validation::scanned_angles[index]},
                                  {"bias", plane.angles[index].bias},
                                  {"resolution", plane.angles[index].resolution},
                                  {"inefficiency", plane.angles[index].inefficiency}});
    }
    for (std::size_t index = 0; index < plane.landau_biases.size(); ++index) {
        json["landau_angles"].push_back({{"angle_deg", validation::landau_angles[index]},
                                         {"bias", plane.landau_biases[index].value},
                                         {"bias_error", plane.landau_biases[index].error}});
    }
    for (std::size_t index = 0; index < plane.depth.depths.size(); ++index) {
        json["depths"].push_back({{"depth_mm", plane.depth.depths[index]},
                                  {"bias", plane.depth.biases[index].value},
                                  {"bias_error", plane.depth.biases[index].error}});
    }
    json["bias_change_over_drift"] = plane.depth.change.value;
    json["bias_change_over_drift_error"] = plane.depth.change.error;
    return json;
}

Answer run(ValidationJob job)
{
    ProgressBar bar("studies");
    job.on_progress = [&](int studies, int total) { bar.show(studies, total); };
    validation::Figures const figures = validate(job);
    Answer answer{fmt::format("{:56}{:>9}{:>9}{:>9}", job.output.string() + ", in percent:", "U", "V", "W"),
                  {{"output", job.output.string()}, {"within_limits", true}}};
    for (validation::Check const& check : figures.checks()) {
        answer.text += fmt::format("\n{:56}{:9.{}f}{}", check.name, fmt::join(check.percent, ""),
                                   check.most < 1 ? 4 : 1, check.passes() ? "" : "  outside its limit");
        answer.json["within_limits"] = answer.json["within_limits"] && check.passes();
    }
    for (int plane = 0; plane < plane_count; ++plane) {
        answer.json[std::string(plane_names[plane])] = to_json(figures.planes[plane]);
    }
    return answer;
}

} // namespace

void add_validate(CLI::App& program)
{
    auto const job = std::make_shared<ValidationJob>();
    CLI::App& command = add_command(program, "validate", "Measure the chain's physics on simulated tracks and points",
                                    [=] { return run(*job); });
    command.add_option("-o,--output", job->output, "The report")->type_name("FILE.html")->required();
    command.add_option("--plot", job->plot, "Write the angle plots as a picture too")->type_name("FILE.svg");
    add_number(command, "--trials", job->trials, 1, 1000, "Tracks at each angle; the other studies grow with it");
    add_decimal(command, "--seed", job->seed, "For the positions and the noise")->capture_default_str();
    add_chain_options(command, job->options);
}

} // namespace wirespeed::cli
