#include "cli/commands.hpp"
#include "core/error.hpp"
#include "core/installation.hpp"
#include "files/remote/url.hpp"
#include "io/file.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <set>
#include <span>

namespace wirespeed::cli {
namespace {

constexpr int failure = 1;
constexpr int bad_input = 2;

int run(int argc, char** argv)
{
    CLI::App program("Signal processing for liquid-argon wire chambers", "wirespeed");
    program.set_version_flag("--version", std::string(version()));
    program.require_subcommand(0, 1);
    add_process(program);
    add_simulate(program);
    add_score(program);
    add_show(program);
    add_inspect(program);
    add_validate(program);
    add_devices(program);

    // What follows "--" is another program's, and CLI11 would give "[a,b]" and "{}" in it meanings of its own.
    std::vector<std::string> trailing;
    std::set<std::string> runners = {add_monitor(program, trailing).get_name()};
    add_report(program);
    add_bench(program);
    runners.insert({add_tune(program, trailing).get_name(), add_pack(program, trailing).get_name(),
                    add_power(program, trailing).get_name(), add_submit(program, trailing).get_name()});
    add_status(program);
    add_work(program);
    add_manual(program);
    add_completion(program);
    if (std::span const words(argv, argc); argc > 1 && runners.contains(words[1])) {
        argc = static_cast<int>(std::ranges::find(words, std::string_view("--")) - words.begin());
        trailing.assign(std::min(words.begin() + argc + 1, words.end()), words.end());
    }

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

int complain(char const* message, int status)
{
    while (termination().stop_requested()) { // the signal is about to end the program, with its own status
        pause();
    }
    std::fprintf(stderr, "wirespeed: error: %s\n", remote::without_credentials(message).c_str());
    return status;
}

/// Otherwise a file that we open would take a closed stream's place, and get its messages.
void reopen_closed_streams()
{
    int descriptor = 0;
    do {
        descriptor = open("/dev/null", O_RDWR);
    } while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    close(descriptor);
}

/// Each frame's result takes a few megabytes. To get them from the system afresh costs more than to fill them.
void keep_freed_memory()
{
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

} // namespace
} // namespace wirespeed::cli

int main(int argc, char** argv)
{
    using namespace wirespeed::cli;
    try {
        reopen_closed_streams();
        keep_freed_memory();
        watch_signals();
        wirespeed::protect_sources();
        int const status = run(argc, argv);
        bool const is_lost = std::fflush(stdout) != 0 || std::ferror(stdout) != 0;
        return is_lost ? complain("the answer could not be written to standard output", failure) : status;
    } catch (wirespeed::InputError const& error) {
        return complain(error.what(), bad_input);
    } catch (std::bad_alloc const&) {
        return complain("out of memory", failure);
    } catch (std::exception const& error) {
        return complain(error.what(), failure);
    }
}
