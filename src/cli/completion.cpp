#include "cli/commands.hpp"
#include "core/installation.hpp"

#include <fmt/ranges.h>

#include <regex>
#include <set>

namespace wirespeed::cli {
namespace {

enum class Shell { bash, zsh };

/// What can follow an option.
struct Values {
    std::string words; ///< with spaces between them
    bool are_files = false;
};

std::string shipped_detectors()
{
    std::set<std::string> names;
    for (auto const& entry : std::filesystem::directory_iterator(share_folder() / "detectors")) {
        if (entry.path().extension() == ".jsonnet") {
            names.insert(entry.path().stem());
        }
    }
    return fmt::format("{}", fmt::join(names, " "));
}

Values values_of(CLI::Option const& option)
{
    static std::map<std::string, std::string> const usual = {
        {"--detector", shipped_detectors()}, {"--device", "auto cpu cuda opencl"}, {"--preset", "best spng"}};
    std::string const type = option.get_type_name();
    Values values{.are_files = std::regex_search(type, std::regex("FILE|PATH|FOLDER"))};
    if (std::smatch choices; std::regex_search(type, choices, std::regex(R"(\{(.*)\})"))) {
        values.words = std::regex_replace(choices.str(1), std::regex(","), " ");
    } else if (usual.contains(option.get_name())) {
        values.words = usual.at(option.get_name());
    }
    return values;
}

std::vector<std::string> flags_of(CLI::Option const& option)
{
    std::vector<std::string> flags;
    for (auto const& [dashes, names] : {std::pair("--", option.get_lnames()), {"-", option.get_snames()}}) {
        for (std::string const& name : option.get_group().empty() ? std::vector<std::string>() : names) {
            flags.push_back(dashes + name);
        }
    }
    return flags;
}

std::string for_bash(CLI::App const& program)
{
    std::string commands;
    std::string after_options;
    std::string options;
    for (CLI::App const* const command : listed_commands(program)) {
        std::string const& name = command->get_name();
        commands += name + " ";
        std::string all_flags;
        for (CLI::Option const* const option : command->get_options()) {
            Values const values = values_of(*option);
            for (std::string const& flag : flags_of(*option)) {
                all_flags += " " + flag;
                if (option->get_expected_max() > 0) {
                    after_options += fmt::format("    '{} {}') words='{}' files={} ;;\n", name, flag, values.words,
                                                 values.are_files ? "-f" : "");
                }
            }
        }
        options += fmt::format("    '{} '*) [[ $current == -* ]] && words='{}' files= ;;\n", name, all_flags);
    }
    return fmt::format(R"(_wirespeed() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} words= files=-f
  if ((COMP_CWORD == 1)); then
    words='{}--help --version' files=
  else
    case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}}" in
{}{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen $files -W "$words" -- "$current")
}}
complete -o filenames -F _wirespeed wirespeed)",
                       commands, after_options, options);
}

std::string for_zsh(CLI::App const& program)
{
    auto const described = [](std::string const& text) {
        return std::regex_replace(text, std::regex(R"([\[\]:\\])"), R"(\$&)");
    };
    std::string commands;
    std::string cases;
    for (CLI::App const* const command : listed_commands(program)) {
        commands += "\n    " + node::shell_quoted(command->get_name() + ":" + command->get_description());
        cases += fmt::format("  {}) _arguments -S", command->get_name());
        for (CLI::Option const* const option : command->get_options()) {
            auto const [words, are_files] = values_of(*option);
            std::string const action = words.empty() ? (are_files ? "_files" : " ")
                                       : are_files   ? fmt::format("{{compadd {}; _files}}", words)
                                                     : fmt::format("({})", words);
            for (std::string const& flag : flags_of(*option)) {
                cases += " \\\n    " +
                         node::shell_quoted(fmt::format("{}[{}]{}", flag, described(option->get_description()),
                                                        option->get_expected_max() > 0 ? ":value:" + action : ""));
            }
        }
        cases += " \\\n    '*:file:_files' ;;\n";
    }
    return fmt::format(R"(#compdef wirespeed
if ((CURRENT == 2)); then
  local -a names=({})
  _describe command names
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac)",
                       commands, cases);
}

} // namespace

void add_completion(CLI::App& program)
{
    auto const shell = std::make_shared<Shell>();
    CLI::App& command = add_command(program, "completion", "Print a shell's completion script", [&program, shell] {
        std::string const script = *shell == Shell::bash ? for_bash(program) : for_zsh(program);
        return Answer{script, {{"script", script}}};
    });
    add_choice(command, "shell", *shell, {{"bash", Shell::bash}, {"zsh", Shell::zsh}}, "Which one")->required();
}

} // namespace wirespeed::cli
