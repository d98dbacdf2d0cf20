#include "cli/commands.hpp"

#include "core/check.hpp"
#include "report/json.hpp"

#include <fmt/core.h>

#include <cmath>
#include <csignal>
#include <regex>
#include <utility>

namespace wirespeed::cli {

CLI::App& add_command(CLI::App& program, std::string const& name, std::string const& summary,
                      std::function<Answer()> run)
{
    CLI::App& command = *program.add_subcommand(name, summary);
    CLI::Option const* const as_json = command.add_flag("--json")->description("Print the result as one JSON object");
    command.callback([as_json, run = std::move(run)] {
        Answer const answer = run();
        std::string const said = (*as_json ? report::to_text(answer.json) : answer.text) + "\n";
        if (!answer.ending) {
            std::signal(SIGPIPE, SIG_DFL);    // the job is done, so `| head` may end it quietly
            std::fputs(said.c_str(), stdout); // `main` tells if that fails
        } else {                              // the child's status counts, even if nobody can read this
            std::fputs(said.c_str(), *as_json ? stdout : stderr);
            std::fflush(stdout);
            exit_like(*answer.ending);
        }
        if (!answer.refusal.empty()) {
            refuse("{}", answer.refusal);
        }
        if (!answer.failure.empty()) {
            fail("{}", answer.failure);
        }
    });
    return command;
}

CLI::Option* add_detector_option(CLI::App& command, std::string& detector)
{
    std::string const help = fmt::format("A shipped description, or your own Jsonnet or JSON [{}]",
                                         detector.empty() ? "as in the file's provenance, or pdhd" : detector);
    return command.add_option("--detector", detector, help)->type_name("NAME|FILE");
}

CLI::Option* add_threads_option(CLI::App& command, int& threads)
{
    return add_number(command, "--threads", threads, 1, 65536, "At most this many work at once [the job's allowance]");
}

CLI::Option* add_size(CLI::App& command, std::string const& name, std::optional<std::size_t>& bytes,
                      std::string const& help)
{
    auto const parse = [name, &bytes](std::string const& text) {
        std::smatch parts;
        if (text.size() > 30 ||
            !std::regex_match(text, parts,
                              std::regex(R"((\d{1,15}(?:\.\d+)?) ?(?:([KMGT])(I?B)?|B)?)", std::regex::icase))) {
            refuse("{} takes a size such as 1.5G, 900MiB or 2GB, not \"{}\"", name, text);
        }
        double const base = parts[3].length() == 1 ? 1000 : 1024;
        auto const power =
            parts[2].matched ? std::string_view("KMGT").find(static_cast<char>(std::toupper(*parts[2].first))) + 1 : 0;
        bytes = static_cast<std::size_t>(std::min(std::stod(parts[1]) * std::pow(base, power), 1e18));
    };
    return command.add_option_function<std::string>(name, parse, help)->type_name("SIZE");
}

void add_format_options(CLI::App& command, FrameFormat& format)
{
    command
        .add_option("--out-tag", format.tags, "The tags to write; gauss, wiener and dnnsp get the anode's number [*]")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("LIST");
    command.add_flag("--sparse", format.is_sparse, "Write only the ROIs, for NumPy and our own commands");
}

void add_read_options(CLI::App& command, std::string& tag, std::shared_ptr<raw::ChannelMap const>& map)
{
    command.add_option("--tag", tag, "Which of a frame's arrays to read, if it has several")->type_name("TAG");
    add_channel_map_option(command, map);
}

void add_channel_map_option(CLI::App& command, std::shared_ptr<raw::ChannelMap const>& map)
{
    auto const read = [&map](std::string const& name) {
        map = std::make_shared<raw::ChannelMap const>(raw::read_channel_map(name));
    };
    command
        .add_option_function<std::string>("--channel-map", read,
                                          "For DUNE's raw HDF5 files, in place of the detector's own")
        ->type_name("FILE");
}

void add_trailing_command(CLI::App& command, std::vector<std::string>& words, std::string const& help)
{
    auto const take = [&words](std::vector<std::string> const& given) {
        if (!words.empty()) {
            refuse("\"{}\" stands before \"--\", but is no option", given.front());
        }
        words = given;
    };
    command.add_option_function<std::vector<std::string>>("command", take, help)->type_name("-- COMMAND");
}

void add_chain_options(CLI::App& command, Options& options, std::function<void(Tuned const&)> const& take_settings)
{
    options.gpu.is_sole_user = true;
    // Options are taken in the order in which they are added: this one after the devices, and before those that
    // overrule it.
    auto const read_settings = [&options, take_settings](std::string const& path) {
        Tuned const tuned = read_tuned(path);
        options.tuned_for = tuned.product;
        node::Feeding unused;
        take_settings ? take_settings(tuned) : apply_settings(tuned.settings, options, unused);
    };
    auto const add = [&](std::string const& name, auto& value, std::string const& kind, std::string const& help) {
        return command.add_option(name, value, help)->type_name(kind);
    };
    for (CLI::Option* const option :
         {add_detector_option(command, options.detector),
          add_decimal(command, "--anode", options.anode, "One anode only [all that have channels in a frame]"),
          add("--preset", options.preset, "NAME", "best, or spng for SPNG's arithmetic with its quirks [best]"),
          add("--model", options.model, "FILE", "The ROI network, as ONNX or TorchScript [the preset's]"),
          add("--device", options.device, "NAME", "auto, cpu, cuda[:N,...], opencl[:N,...] or triton:HOST:PORT [auto]"),
          add_choice(command, "--precision", options.precision,
                     {{"auto", Precision::automatic}, {"fp32", Precision::fp32}},
                     "auto lets the network use 16-bit tensor cores [auto]"),
          command.add_flag("--wiener", options.wiener,
                           "Give the tag wiener its own filter, and each channel's noise as the summary"),
          command
              .add_option_function<std::string>("--settings", read_settings,
                                                "From wirespeed tune; the options below overrule it")
              ->type_name("FILE"),
          add_threads_option(command, options.threads),
          add_size(command, "--gpu-memory", options.gpu.memory_bytes,
                   "The most that the process may hold on each GPU, as in 1.5G or 900M [no limit]"),
          add_number(command, "--streams", options.gpu.streams, 1, 16, "Frames on each GPU at once"),
          add_number(command, "--copy-streams", options.gpu.copy_streams, 0, 16,
                     "Streams that fetch frames ahead of those"),
          add_number(command, "--frames-in-flight", options.gpu.frames_in_flight, 1, 64,
                     "Frames on each GPU, waiting for it or being unpacked")}) {
        option->group("Options of the chain");
    }
}

void add_load_options(CLI::App& command, BenchJob& job)
{
    command.add_option("--input", job.input, "Frames to go round among [simulated cosmic rays]")->type_name("FILE");
    add_read_options(command, job.read.tag, job.read.channel_map);
    add_chain_options(command, job.options,
                      [&job](Tuned const& tuned) { apply_settings(tuned.settings, job.options, job.feeding); });
    for (CLI::Option* const option :
         {add_number(command, "--workers", job.feeding.workers, 1, 1024,
                     "Threads that feed the devices [enough to keep them busy]"),
          add_number(command, "--batch", job.feeding.batch, 1, 64, "The most frames that one of them takes at once"),
          add_number(command, "--batch-timeout-ms", job.feeding.batch_timeout_ms, 0, 1e4,
                     "How long a frame may wait for its batch to fill")}) {
        option->group("Options of the chain");
    }
}

std::vector<CLI::App const*> listed_commands(CLI::App const& program)
{
    return program.get_subcommands([](CLI::App const* command) { return !command->get_group().empty(); });
}

nlohmann::ordered_json describe(sim::Tally const& tally)
{
    return {{"efficiency", tally.efficiency()},
            {"purity", tally.purity()},
            {"bias", tally.bias()},
            {"error", tally.error()},
            {"lit_fraction", tally.lit_fraction()}};
}

} // namespace wirespeed::cli
