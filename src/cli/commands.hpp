#pragma once

#include "chain/processor.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <nlohmann/json.hpp>

#include <functional>
#include <string>

/// Commands only parse and call.
namespace wirespeed::cli {

/// What a command has to say, in both of its forms.
struct Answer {
    std::string text;
    nlohmann::ordered_json json; ///< with units in the key names
};

/// Adds a command with a `--json` flag, which chooses the form in which its answer goes to standard output.
CLI::App& add_command(CLI::App& program, std::string const& name, std::string const& summary,
                      std::function<Answer()> run);

void add_chain_options(CLI::App& command, Options& options);

void add_process(CLI::App& program);
void add_devices(CLI::App& program);

} // namespace wirespeed::cli
