#include "workflows/monitor.hpp"

#include "cli/commands.hpp"
#include "core/check.hpp"
#include "report/jobs/figures.hpp"
#include "report/jobs/live_view.hpp"

#include <unistd.h>

#include <semaphore>

namespace wirespeed::cli {
namespace {

using namespace std::chrono_literals;

struct MonitorArguments {
    MonitorJob job;
    std::optional<double> duration_s;
    bool as_json = false;
};

void announce(MonitorSession const& session)
{
    if (!session.url().empty()) {
        std::fprintf(stderr, "wirespeed: serving %s\n", session.url().c_str());
    }
}

Answer run_command(MonitorArguments arguments, std::vector<std::string> const& words)
{
    node::find_program(words.front()); // before an earlier record is replaced
    node::MonitorSettings& settings = arguments.job.settings;
    settings.command = public_line(words);
    if (settings.name.empty()) {
        settings.name = arguments.job.record.empty() ? std::filesystem::path(words.front()).filename()
                                                     : arguments.job.record.stem();
    }
    MonitorSession session(arguments.job);
    announce(session);
    SignalRelay relay;
    node::Child const& child =
        session.monitor().start({.arguments = words, .output = arguments.as_json ? STDERR_FILENO : STDOUT_FILENO});
    relay.add(child);
    node::ExitStatus const status = child.wait();
    node::Run const run = session.monitor().finish(status);
    return {report::summary_of(run), report::figures_of({&run, 1}), "", status};
}

Answer watch_node(MonitorArguments arguments)
{
    bool const is_live = isatty(STDOUT_FILENO) != 0 && !arguments.as_json;
    bool const is_one_look =
        !is_live && arguments.job.record.empty() && arguments.job.listen.empty() && !arguments.duration_s;
    arguments.job.settings.subject = node::Subject::node;
    std::counting_semaphore<> interrupted(0);
    SignalDiversion const diversion([&](int /*signal*/, bool /*is_from_terminal*/) { interrupted.release(); });
    MonitorSession session(arguments.job);
    announce(session);

    auto const end =
        Clock::now() + std::chrono::duration<double>(arguments.duration_s.value_or(is_one_look ? 0.2 : 1e9));
    for (auto step = 200ms;
         Clock::now() < end &&
         !interrupted.try_acquire_for(std::min<std::chrono::duration<double>>(step, end - Clock::now()));
         step = 500ms) {
        if (is_live) {
            fmt::print("\x1B[H\x1B[J{}{}Ctrl-C ends it.\n", report::live_view(session.now()),
                       session.url().empty() ? "" : "Serving " + session.url() + ". ");
            std::fflush(stdout);
        }
    }
    node::Run run = session.monitor().finish();
    run.start.name = run.start.name.empty() ? run.start.host : run.start.name;
    return {is_one_look ? std::string(trimmed(report::live_view(session.now()))) : report::summary_of(run),
            report::figures_of({&run, 1})};
}

} // namespace

CLI::App& add_monitor(CLI::App& program, std::vector<std::string>& trailing)
{
    auto const given = std::make_shared<MonitorArguments>();
    CLI::App& command = add_command(program, "monitor",
                                    "Record any job's use of GPUs, CPU and memory, or watch the GPUs", [=, &trailing] {
                                        if (!trailing.empty() && given->duration_s) {
                                            refuse("--duration is for watching without a command");
                                        }
                                        return trailing.empty() ? watch_node(*given) : run_command(*given, trailing);
                                    });
    command.get_option("--json")->each([=](std::string const& /*value*/) { given->as_json = true; });
    add_trailing_command(command, trailing, "The job [none: show the GPUs as they are]");
    command.add_option("-o,--output", given->job.record, "The record")->type_name("FILE.sqlite");
    command.add_option("--name", given->job.settings.name, "The job's, in reports and metrics [the record's]")
        ->type_name("TEXT");
    add_number(command, "--interval", given->job.settings.interval_s, 0.01, 3600,
               "Seconds between samples [0.1 for ten minutes, then 1]")
        ->type_name("X");
    add_number(command, "--duration", given->duration_s, 0, 1e9, "Without a command: end after this many seconds")
        ->type_name("X");
    command
        .add_option("--listen", given->job.listen, "Serve Prometheus metrics, on loopback unless an address is given")
        ->type_name("[ADDRESS:]PORT");
    return command;
}

} // namespace wirespeed::cli
