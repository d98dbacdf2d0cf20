#include "cli/commands.hpp"
#include "core/installation.hpp"

#include <regex>

namespace wirespeed::cli {
namespace {

std::string roff(std::string const& text)
{
    return std::regex_replace(std::regex_replace(text, std::regex(R"(\\)"), R"(\e)"), std::regex("-"), R"(\-)");
}

std::string item(std::string const& name, std::string const& argument, std::string const& meaning)
{
    return fmt::format(".TP\n\\fB{}\\fR{}\n\\&{}\n", roff(name),
                       argument.empty() ? "" : " \\fI" + roff(argument) + "\\fR", roff(meaning));
}

std::string section_of(CLI::App const& command)
{
    std::string section = fmt::format(".SS wirespeed {}\n{}.\n", command.get_name(), roff(command.get_description()));
    for (CLI::Option const* const option : command.get_options()) {
        if (option == command.get_help_ptr() || option->get_name() == "--json" || option->get_group().empty()) {
            continue;
        }
        std::string const usual = option->get_default_str();
        section += item(option->get_name(option->get_positional(), true),
                        option->get_expected_max() > 0 ? option->get_type_name() : "",
                        option->get_description() + (usual.empty() ? "" : " [" + usual + "]") +
                            (option->get_required() ? " (required)" : ""));
    }
    return section;
}

std::string page_of(CLI::App const& program)
{
    std::string page = fmt::format(R"(.TH WIRESPEED 1 "" "wirespeed {}"
.SH NAME
wirespeed \- {}
.SH SYNOPSIS
\fBwirespeed\fR \fIcommand\fR [\fIoptions\fR]
.SH DESCRIPTION
Turns raw wire waveforms into ionisation charge, and measures, tunes and submits GPU jobs.
Every command takes \fB\-\-help\fR, and \fB\-\-json\fR to print its result as one JSON object.
Defaults are in square brackets.
.SH COMMANDS
)",
                                   version(), program.get_description());
    for (CLI::App const* const command : listed_commands(program)) {
        page += section_of(*command);
    }
    return page + ".SH ENVIRONMENT\n" +
           item("WIRECELL_PATH", "", "Folders in which the detectors' data files are sought") +
           item("WIRESPEED_CACHE", "", "The start-up cache, or empty for none [$XDG_CACHE_HOME/wirespeed]") +
           item("OMP_NUM_THREADS", "", "Bounds the threads, as batch systems expect") +
           item("CUDA_VISIBLE_DEVICES", "", "The job's NVIDIA cards") + R"(.SH EXIT STATUS
0 when done, 2 for bad usage or bad input, and 1 for any other failure.
.SH SEE ALSO
The full manual is in \fIshare/doc/wirespeed\fR of the installation.)";
}

} // namespace

void add_manual(CLI::App& program)
{
    add_command(program, "manual", "Print the man page: wirespeed manual | man -l -", [&program] {
        std::string const page = page_of(program);
        return Answer{page, {{"roff", page}}};
    });
}

} // namespace wirespeed::cli
