#include "workflows/farm/other_program.hpp"

#include "files/provenance.hpp"
#include "files/remote/transfer.hpp"
#include "files/remote/url.hpp"
#include "files/scratch_folder.hpp"
#include "node/monitor/monitor.hpp"

#include <fcntl.h>

namespace wirespeed {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

node::Command command_for(FarmTask const& task, std::map<std::string, std::string> const& values)
{
    node::Command command{node::filled(task.recipe.command, values), {}, task.folder};
    if (std::string& program = command.arguments.front(); program.find('/') != std::string::npos) {
        program = fs::absolute(task.folder / fs::path(program));
    }
    command.environment["OMP_NUM_THREADS"] = std::to_string(task.threads);
    if (char const* const folders = std::getenv("LD_LIBRARY_PATH"); folders != nullptr && task.is_shipped) {
        std::string_view const all = folders; // the first holds our libraries, which are not for others
        command.environment["LD_LIBRARY_PATH"] = all.substr(std::min(all.find(':'), all.size() - 1) + 1);
    }
    return command;
}

/// Notes which content an input has. One at a URL is fetched, unless the program reads it by itself.
/// \return  its local path
std::string take_input(FarmTask const& task, std::string const& input, fs::path const& scratch, json& provenance)
{
    std::string local = input.empty() || remote::is_url(input) ? "" : fs::absolute(input);
    if (remote::is_url(input) && node::has_placeholder(task.recipe.command, "input")) {
        local = scratch / remote::file_name_of(input);
        provenance["remote_inputs"].push_back(describe(remote::download(input, local)));
    } else if (std::optional<RemoteFile> const file =
                   remote::is_url(input) ? remote::stat(input, true) : std::nullopt) {
        provenance["remote_inputs"].push_back(describe(*file));
    }
    provenance["input_hashes"].push_back(local.empty() ? "" : in_context(input, [&] { return input_hash(local); }));
    return local;
}

} // namespace

Ending run_other_program(FarmTask const& task, std::string const& input, Launcher const& launcher)
{
    Recipe const& recipe = task.recipe;
    fs::path const result = fs::absolute(fs::path(task.output) / recipe.result_name(input)).lexically_normal();
    json provenance = {{"command", recipe.command},  {"job", {{"command", recipe.identity}}},
                       {"journal", journal_version}, {"inputs", json::array({input})},
                       {"skipped", json::array()},   {"node", node::host_name()}};
    ScratchFolder const scratch;
    std::string const local = take_input(task, input, scratch.path(), provenance);
    node::Command command =
        command_for(task, {{"input", local}, {"url", remote::is_url(input) ? input : local}, {"output", result}});

    fs::remove(result);
    bool const writes_result = node::has_placeholder(recipe.command, "output");
    node::Descriptor const printed(writes_result ? -1 : open(result.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
    if (!writes_result) {
        if (printed.get() < 0) {
            fail("{}: it cannot be written: {}", result.string(), std::generic_category().message(errno));
        }
        command.output = printed.get();
    }
    Ending ending = launcher.run_and_listen(command);
    if (ending.status.code == 0 && (!fs::is_regular_file(result) || (writes_result && fs::is_empty(result)))) {
        ending = {{1}, fmt::format("{} exited with 0, but left no result", recipe.command.front())};
    }
    if (ending.status.code != 0) {
        std::error_code ignored;
        fs::remove(result, ignored);                  // half of one could be taken for whole
        if (ending.status.code == bad_input_status) { // in another program, it may mean anything
            ending.status.code = 1;
        }
        return ending;
    }
    provenance["output"] = describe_output(result);
    write_file(fs::path(task.output) / recipe.provenance_name(input), to_text(provenance, 2) + "\n");
    return ending;
}

} // namespace wirespeed
