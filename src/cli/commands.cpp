#include "cli/commands.hpp"

#include <fmt/core.h>

#include <utility>

namespace wirespeed::cli {

CLI::App& add_command(CLI::App& program, std::string const& name, std::string const& summary,
                      std::function<Answer()> run)
{
    CLI::App& command = *program.add_subcommand(name, summary);
    CLI::Option const* const as_json = command.add_flag("--json")->description("Print the result as one JSON object");
    command.callback([as_json, run = std::move(run)] {
        Answer const answer = run();
        fmt::print("{}\n",
                   *as_json ? answer.json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) : answer.text);
    });
    return command;
}

void add_chain_options(CLI::App& command, Options& options)
{
    auto const add = [&](std::string const& name, auto& value, std::string const& kind, std::string const& help) {
        return command.add_option(name, value, help)->type_name(kind)->group("Options of the chain");
    };
    add("--detector", options.detector, "NAME|FILE", "A shipped description, or your own Jsonnet or JSON")
        ->capture_default_str();
    add("--anode", options.anode, "N", "One anode only, rather than all that have channels in a frame");
    add("--preset", options.preset, "NAME", "The arithmetic: spng is SPNG's, with its quirks")->capture_default_str();
    add("--model", options.model, "FILE", "The ROI network, as TorchScript");
    add("--device", options.device, "NAME", "auto, cpu, cuda or cuda:N")->capture_default_str();
    command
        .add_option_function<std::string>(
            "--precision",
            [&](std::string const& name) {
                options.precision = name == "fp32" ? Precision::fp32 : Precision::automatic;
            },
            "auto lets the network use 16-bit tensor cores")
        ->check(CLI::IsMember({"auto", "fp32"}).description(""))
        ->type_name("auto|fp32")
        ->group("Options of the chain");
    add("--threads", options.threads, "N", "At most this many threads work at once [the job's allowance]")
        ->check(CLI::Range(1, 65536).description(""));
}

} // namespace wirespeed::cli
