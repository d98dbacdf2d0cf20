#include "node/child.hpp"

#include "core/check.hpp"
#include "core/text.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <sstream>

namespace wirespeed::node {
namespace {

namespace fs = std::filesystem;

/// Taken before `main`, since we and our libraries go on to ignore some for our own sake.
sigset_t const signals_not_ignored = [] {
    sigset_t signals;
    sigemptyset(&signals);
    for (int number = 1; number < SIGRTMIN; ++number) {
        if (struct sigaction action{}; sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&signals, number);
        }
    }
    return signals;
}();

std::vector<std::string> environment_of(Command const& command)
{
    std::vector<std::string> entries;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        std::string const name(*entry, std::strcspn(*entry, "="));
        if (!command.environment.contains(name) && std::ranges::count(command.unset, name) == 0) {
            entries.emplace_back(*entry);
        }
    }
    for (auto const& [name, value] : command.environment) {
        entries.push_back(fmt::format("{}={}", name, value));
    }
    return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings)
{
    std::vector<char*> pointers(strings.size() + 1);
    std::ranges::transform(strings, pointers.begin(), [](std::string& each) { return each.data(); });
    return pointers;
}

/// \return  0, or the number of the error
int spawn(pid_t& pid, Command const& command, fs::path const& program, std::vector<std::string> arguments)
{
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &signals_not_ignored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (auto const& [from, to] : {std::pair(command.output, STDOUT_FILENO), {command.errors, STDERR_FILENO}}) {
        if (from != to) {
            posix_spawn_file_actions_adddup2(&actions, from, to);
        }
    }
    std::vector<std::string> environment = environment_of(command);
    int const error = posix_spawn(&pid, program.c_str(), &actions, &attributes, pointers_to(arguments).data(),
                                  pointers_to(environment).data());
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

} // namespace

std::string ExitStatus::describe() const
{
    return signal != 0 ? fmt::format("was ended by signal {} ({})", signal, strsignal(signal))
                       : fmt::format("exited with {}", code);
}

fs::path find_program(std::string const& name)
{
    char const* const variable = std::getenv("PATH");
    bool const is_path = name.find('/') != std::string::npos;
    std::istringstream folders(is_path ? "." : std::string(variable != nullptr ? variable : "/usr/bin:/bin") + ":");
    bool exists = false;
    for (std::string folder; std::getline(folders, folder, ':');) {
        fs::path const path = fs::path(folder.empty() ? "." : folder) / name;
        if (std::error_code ignored; fs::is_regular_file(path, ignored)) {
            if (access(path.c_str(), X_OK) == 0) {
                return fs::absolute(path);
            }
            exists = true;
        }
    }
    refuse("{}: {}", name, exists ? "it may not be run" : "there is no such program");
}

Child::Child(Command const& command)
{
    if (sigismember(&signals_not_ignored, SIGCHLD) == 0) { // or the kernel would throw the exit status away
        std::signal(SIGCHLD, SIG_DFL);
    }
    std::vector<std::string> arguments = command.arguments;
    fs::path program = find_program(arguments.at(0));
    if (!command.folder.empty()) { // posix_spawn cannot change the folder before glibc 2.29
        arguments.front() = program;
        arguments.insert(arguments.begin(), {"sh", "-c", R"(cd "$0" && exec "$@")", fs::absolute(command.folder)});
        program = "/bin/sh";
    }
    int error = spawn(pid_, command, program, arguments);
    if (error == ENOEXEC) { // a script without "#!", which a shell would run too
        arguments.front() = program;
        arguments.insert(arguments.begin(), "sh");
        error = spawn(pid_, command, "/bin/sh", arguments);
    }
    if (error != 0) {
        fail("{}: it cannot be started: {}", command.arguments.front(), std::generic_category().message(error));
    }
}

Child::~Child()
{
    signal(SIGKILL);
    while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
    }
}

void Child::signal(int number) const
{
    kill(pid_, number);
}

ExitStatus Child::wait() const
{
    return look(0).value();
}

std::optional<ExitStatus> Child::status() const
{
    return look(WNOHANG);
}

std::optional<ExitStatus> Child::look(int flags) const
{
    siginfo_t info{};
    while (waitid(P_PID, pid_, &info, WEXITED | WNOWAIT | flags) != 0) {
        if (errno != EINTR) {
            fail("process {} cannot be waited for: {}", pid_, std::generic_category().message(errno));
        }
    }
    if (info.si_pid == 0) {
        return std::nullopt;
    }
    return info.si_code == CLD_EXITED ? ExitStatus{info.si_status} : ExitStatus{128 + info.si_status, info.si_status};
}

// On a disk, since a job may print more than there is memory for.
Transcript::Transcript()
{
    std::string name = fs::temp_directory_path() / "wirespeed-XXXXXX";
    file_ = Descriptor(mkostemp(name.data(), O_CLOEXEC | O_APPEND));
    if (file_.get() < 0) {
        fail("{}: cannot be written: {}", name, std::generic_category().message(errno));
    }
    unlink(name.c_str());
}

std::string Transcript::text(std::size_t most) const
{
    off_t const end = lseek(file_.get(), 0, SEEK_END);
    std::string last(std::min<std::size_t>(end, most), '\0');
    last.resize(std::max<ssize_t>(pread(file_.get(), last.data(), last.size(), end - std::ssize(last)), 0));
    return std::string(trimmed(last));
}

std::string output_of(Command command)
{
    Transcript const output;
    Transcript const errors;
    command.output = output.descriptor();
    command.errors = errors.descriptor();
    if (ExitStatus const status = Child(command).wait(); status.code != 0) {
        fail("{} {}: {}", command.arguments.front(), status.describe(), errors.text(2000));
    }
    return output.text();
}

std::vector<std::string> filled(std::vector<std::string> const& words, std::map<std::string, std::string> const& values)
{
    std::vector<std::string> result = words;
    for (std::string& word : result) {
        for (std::size_t open = 0; (open = word.find('{', open)) != std::string::npos;) {
            std::size_t const close = word.find('}', open);
            auto const found =
                close != std::string::npos ? values.find(word.substr(open + 1, close - open - 1)) : values.end();
            if (found != values.end()) {
                word.replace(open, close + 1 - open, found->second);
            }
            open += found != values.end() ? found->second.size() : 1;
        }
    }
    return result;
}

bool has_placeholder(std::vector<std::string> const& words, std::string const& name)
{
    return std::ranges::any_of(
        words, [&](std::string const& word) { return word.find("{" + name + "}") != std::string::npos; });
}

std::string shell_quoted(std::string const& word)
{
    auto const is_plain = [](char letter) {
        return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
               std::string_view("+,-./:@_").find(letter) != std::string_view::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, is_plain)) {
        return word;
    }
    std::string quoted = "'";
    for (char const letter : word) {
        quoted += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
    }
    return quoted + "'";
}

std::string shell_line(std::vector<std::string> const& words)
{
    std::string line;
    for (std::string const& word : words) {
        line.append(line.empty() ? "" : " ").append(shell_quoted(word));
    }
    return line;
}

} // namespace wirespeed::node
