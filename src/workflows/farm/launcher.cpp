#include "workflows/farm/launcher.hpp"

#include "core/check.hpp"
#include "core/text.hpp"
#include "files/remote/url.hpp"
#include "io/cells.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <regex>
#include <thread>

namespace wirespeed {
namespace {

/// Copies a pipe to standard error, and keeps its last few kilobytes. It does not wait for the pipe to close, which a
/// program's own children may keep open.
void pass_on(std::stop_token const& stop, int pipe, std::string& last)
{
    constexpr std::size_t kept = 4096;
    std::vector<char> chunk(1 << 16); // all that a pipe holds
    for (bool is_over = false; !is_over;) {
        is_over = stop.stop_requested();
        if (pollfd ready{pipe, POLLIN, 0}; poll(&ready, 1, is_over ? 0 : 100) > 0) {
            ssize_t const count = read(pipe, chunk.data(), chunk.size());
            if (count <= 0) {
                return;
            }
            std::fwrite(chunk.data(), 1, count, stderr);
            last.append(chunk.data(), count);
            last.erase(0, last.size() - std::min(last.size(), kept));
        }
    }
}

std::string cause_in(std::string const& messages)
{
    static std::regex const grave("error|exception|fatal", std::regex::icase);
    std::string last;
    std::string last_grave;
    for (std::string_view const line : split_lines(messages)) {
        last = trimmed(line).empty() ? last : trimmed(line);
        last_grave = std::regex_search(last, grave) ? last : last_grave;
    }
    return printable(remote::without_credentials(last_grave.empty() ? last : last_grave));
}

} // namespace

Ending Launcher::run_and_listen(node::Command command) const
{
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        fail("a pipe cannot be made: {}", std::generic_category().message(errno));
    }
    node::Descriptor const reading(ends[0]);
    std::string messages;
    Ending ending;
    {
        std::jthread const listener([&](std::stop_token const& stop) { pass_on(stop, reading.get(), messages); });
        node::Descriptor const writing(ends[1]);
        command.errors = writing.get();
        ending.status = run(command);
    }
    if (ending.status.code != 0) {
        constexpr std::string_view ours = "wirespeed: error: ";
        std::string const said = ending.status.signal == 0 ? cause_in(messages) : "";
        std::string const program = std::filesystem::path(command.arguments.front()).filename();
        ending.cause = said.starts_with(ours)
                           ? said.substr(ours.size())
                           : fmt::format("{} {}{}", program, ending.status.describe(), said.empty() ? "" : ": " + said);
    }
    return ending;
}

} // namespace wirespeed
