#include "workflows/simulate.hpp"

#include "cli/commands.hpp"
#include "cli/progress_bar.hpp"
#include "core/units.hpp"

#include <fmt/format.h>

namespace wirespeed::cli {
namespace {

Answer run(SimulationJob job)
{
    ProgressBar bar;
    job.on_progress = [&](int frames) {
        bar.show(frames, job.depos.empty() ? std::optional(job.events) : std::nullopt);
    };
    SimulationResult const result = simulate(job);
    return {fmt::format("{}: {} from {} deposits", job.output.string(), counted(result.frames, "frame"), result.depos),
            {{"output", job.output.string()},
             {"frames", result.frames},
             {"deposits", result.depos},
             {"simulating_s", result.simulating_seconds}}};
}

} // namespace

void add_simulate(CLI::App& program)
{
    auto const job = std::make_shared<SimulationJob>();
    CLI::App& command = add_command(program, "simulate", "Turn deposits, given or generated, into ADC frames",
                                    [=] { return run(*job); });
    command.add_option("-o,--output", job->output, "The ADC frames; raw DAQ data if it ends in .hdf5")
        ->type_name("FILE")
        ->required();
    command.add_option("--truth", job->truth, "Write the true charge too")->type_name("FILE");
    CLI::Option* const depos = command.add_option("--depos", job->depos, "A Wire-Cell depo file")->type_name("FILE");
    add_number(command, "--events", job->events, 1, 100'000'000, "Generate this many events")->excludes(depos);
    add_choice(command, "--kind", job->kind, sim::event_kinds(), "What they hold [mixed]")->excludes(depos);
    add_number(command, "--occupancy", job->occupancy, 0, 100, "Scales the number of particles")->excludes(depos);
    add_decimal(command, "--seed", job->seed, "For the events and the noise")->capture_default_str();
    add_number(command, "--noise-scale", job->noise_scale, 0, 1000, "Scales the noise; 0 for none");
    add_number(command, "--dead-fraction", job->dead_fraction, 0, 1, "This share of the channels gives no signal");
    add_number(command, "--noisy-fraction", job->noisy_fraction, 0, 1, "This share has ten times the noise");
    add_number(command, "--coherent-noise", job->coherent_scale, 0, 1000,
               "Noise that a board's channels share; 1 is as large as their own");
    command.add_flag_callback(
        "--no-resampling", [=] { job->is_resampled = false; },
        "Digitise at the truth's tick, even if the hardware has another");
    for (sim::FaultOption const& option : sim::fault_options()) {
        add_number(command, fmt::format("--{}", option.name), job->faults.*option.value, 0, option.most,
                   std::string(option.help))
            ->group("Faults");
    }
    command.add_flag_callback(
        "--no-early-charge", [=] { job->sees_earlier_charge = false; },
        "Leave out charge that is near the wires when the readout opens, as Wire-Cell does");
    add_number(command, "--ticks", job->ticks, 1, 400'000, "The length of a frame [the detector's]");
    command
        .add_option_function<double>(
            "--start-us", [=](double time) { job->start_time = time * units::us; },
            "The time of tick 0 [the detector's]")
        ->type_name("X");
    add_detector_option(command, job->detector);
    add_channel_map_option(command, job->channel_map);
    add_decimal(command, "--anode", job->anode, "One anode [those that the depos reach, or the first]");
    command.add_flag("--all-anodes", job->is_every_anode, "Read out every anode, and generate particles for each")
        ->excludes("--anode");
    add_threads_option(command, job->threads);
}

} // namespace wirespeed::cli
