#pragma once

#include "cli/signals.hpp"
#include "core/text.hpp"
#include "engine/processor.hpp"
#include "files/frame_writer.hpp"
#include "io/raw/channel_map.hpp"
#include "sim/score.hpp"
#include "workflows/sizing/bench.hpp"
#include "workflows/sizing/tuned.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cstdio>
#include <functional>
#include <map>
#include <string>

/// Commands only parse and call.
namespace wirespeed::cli {

/// What a command has to say, in both of its forms.
struct Answer {
    std::string text;
    nlohmann::ordered_json json; ///< with units in the key names
    std::string refusal;         ///< if not empty, the command ends with this as bad input, once it has answered
    std::optional<node::ExitStatus>
        ending;          ///< of a child, which the command then ends like. Its text goes to standard error
    std::string failure; ///< like `refusal`, for what other input would not cure
};

/// Writes progress to standard error. A job goes on if that fails.
template <class... Values>
void tell(fmt::format_string<Values...> format, Values&&... values)
{
    std::fputs(fmt::format(format, std::forward<Values>(values)...).c_str(), stderr);
}

/// Adds a command with a `--json` flag, which chooses the form in which its answer goes to standard output.
CLI::App& add_command(CLI::App& program, std::string const& name, std::string const& summary,
                      std::function<Answer()> run);

/// An option that takes a number, which is decimal even with leading zeros. CLI11 alone takes 010 for eight.
template <class T>
CLI::Option* add_decimal(CLI::App& command, std::string const& name, T& value, std::string const& help)
{
    auto const without_zeros = [](std::string text) {
        std::size_t const start = std::min(text.find_first_not_of(" +-"), text.size());
        while (start + 1 < text.size() && text[start] == '0' &&
               std::isdigit(static_cast<unsigned char>(text[start + 1])) != 0) {
            text.erase(start, 1);
        }
        return text;
    };
    return command.add_option(name, value, help)
        ->transform(without_zeros)
        ->type_name(std::is_floating_point_v<T> ? "X" : "N");
}

/// The same, refusing a number outside a range.
template <class T>
CLI::Option* add_number(CLI::App& command, std::string const& name, T& value, double least, double most,
                        std::string const& help)
{
    auto const within = [=](std::string const& text) {
        double number = 0;
        bool const fits = CLI::detail::lexical_cast(text, number) && number >= least && number <= most;
        return fits ? "" : fmt::format("it must be from {} to {}, not {}", least, most, text);
    };
    CLI::Option* const option = add_decimal(command, name, value, help)->check(within);
    if constexpr (std::is_arithmetic_v<T>) {
        option->default_str(value >= least ? fmt::format("{}", value) : "");
    }
    return option;
}

/// An option that takes one of some names.
template <class T>
CLI::Option* add_choice(CLI::App& command, std::string const& name, T& value, std::map<std::string, T> const& choices,
                        std::string const& help)
{
    auto const choose = [&value, choices](std::string const& chosen) { value = choices.at(chosen); };
    return command.add_option_function<std::string>(name, choose, help)
        ->check(CLI::IsMember(choices))
        ->type_name("NAME");
}

/// An option that takes bytes. K, M, G and T count in 1024s, as do KiB and so on; KB and so on count in 1000s.
CLI::Option* add_size(CLI::App& command, std::string const& name, std::optional<std::size_t>& bytes,
                      std::string const& help);

/// An empty `detector` means that it is taken from the files' provenance.
CLI::Option* add_detector_option(CLI::App& command, std::string& detector);
CLI::Option* add_threads_option(CLI::App& command, int& threads);

/// \param take_settings  if given, is called with the file of `--settings`, in place of applying it to `options`
void add_chain_options(CLI::App& command, Options& options,
                       std::function<void(Tuned const&)> const& take_settings = {});

/// How frames are written, and read, for all commands that run a FileJob.
void add_format_options(CLI::App& command, FrameFormat& format);
void add_channel_map_option(CLI::App& command, std::shared_ptr<raw::ChannelMap const>& map);
void add_read_options(CLI::App& command, std::string& tag, std::shared_ptr<raw::ChannelMap const>& map);

/// The frames of a load and how they are fed, with the options of the chain.
void add_load_options(CLI::App& command, BenchJob& job);

/// For a command that runs another: the words after "--", which `main` hands over untouched.
void add_trailing_command(CLI::App& command, std::vector<std::string>& words, std::string const& help);

/// All but those that only the program itself calls.
std::vector<CLI::App const*> listed_commands(CLI::App const& program);

nlohmann::ordered_json describe(sim::Tally const& tally);

void add_process(CLI::App& program);
void add_simulate(CLI::App& program);
void add_score(CLI::App& program);
void add_show(CLI::App& program);
void add_inspect(CLI::App& program);
void add_validate(CLI::App& program);
void add_devices(CLI::App& program);
void add_report(CLI::App& program);
void add_bench(CLI::App& program);
void add_status(CLI::App& program);
void add_work(CLI::App& program);
void add_manual(CLI::App& program);
void add_completion(CLI::App& program);
CLI::App& add_monitor(CLI::App& program, std::vector<std::string>& trailing);
CLI::App& add_tune(CLI::App& program, std::vector<std::string> const& trailing);
CLI::App& add_submit(CLI::App& program, std::vector<std::string> const& trailing);
CLI::App& add_pack(CLI::App& program, std::vector<std::string>& trailing);
CLI::App& add_power(CLI::App& program, std::vector<std::string>& trailing);

} // namespace wirespeed::cli
