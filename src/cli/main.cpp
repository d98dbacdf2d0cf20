#include "cli/commands.hpp"
#include "core/error.hpp"
#include "core/installation.hpp"
#include "io/file.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

namespace wirespeed::cli {
namespace {

constexpr int failure = 1;
constexpr int bad_input = 2;

/// Has the signals that end a job close or remove its partial files first.
/// A thread waits for them, since a handler may not
/// take locks. Call it before any other thread starts.
void clean_up_on_signals()
{
    sigset_t signals;
    sigemptyset(&signals);
    for (int const number : {SIGHUP, SIGINT, SIGTERM}) {
        struct sigaction inherited {};
        if (sigaction(number, nullptr, &inherited) == 0 && inherited.sa_handler != SIG_IGN) { // as under nohup
            sigaddset(&signals, number);
        }
    }
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::thread([signals] {
        int number = 0;
        if (sigwait(&signals, &number) == 0) {
            termination().request_stop();
            discard_partial_outputs();
            pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
            std::raise(number);
        }
    }).detach();
    std::signal(SIGXFSZ, SIG_IGN); // a file size limit then fails the write, like a full disk
}

int run(int argc, char** argv)
{
    CLI::App program("Signal processing for liquid-argon wire chambers", "wirespeed");
    program.set_version_flag("--version", std::string(version()));
    program.require_subcommand(0, 1);
    add_process(program);
    add_simulate(program);
    add_score(program);
    add_show(program);
    add_validate(program);
    add_devices(program);
    try {
        program.parse(argc, argv);
    } catch (CLI::ParseError const& error) {
        return program.exit(error) == 0 ? 0 : bad_input;
    }
    if (program.get_subcommands().empty()) {
        std::fputs(program.help().c_str(), stderr);
        return bad_input;
    }
    return 0;
}

int report(char const* message, int status)
{
    while (termination().stop_requested()) { // the signal is about to end the program, with its own status
        pause();
    }
    std::fprintf(stderr, "wirespeed: error: %s\n", message);
    return status;
}

} // namespace
} // namespace wirespeed::cli

int main(int argc, char** argv)
{
    using namespace wirespeed::cli;
    try {
        clean_up_on_signals();
        return run(argc, argv);
    } catch (wirespeed::InputError const& error) {
        return report(error.what(), bad_input);
    } catch (std::bad_alloc const&) {
        return report("out of memory", failure);
    } catch (std::exception const& error) {
        return report(error.what(), failure);
    }
}
