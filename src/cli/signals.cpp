#include "cli/signals.hpp"

#include "io/file.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

namespace wirespeed::cli {
namespace {

struct Diversion {
    std::mutex mutex;
    std::function<void(int, bool)> handle;
};

// Like `termination`, it is never destroyed, since a signal may come during the exit.
Diversion& diversion()
{
    static auto& only = *new Diversion;
    return only;
}

bool divert(siginfo_t const& info)
{
    std::scoped_lock const lock(diversion().mutex);
    if (diversion().handle) {
        // A hang-up from the kernel goes to the session's leader alone.
        diversion().handle(info.si_signo, info.si_code == SI_KERNEL && info.si_signo != SIGHUP);
    }
    return diversion().handle != nullptr;
}

void die_by(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    std::signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
    std::raise(number);
}

} // namespace

void watch_signals()
{
    sigset_t signals;
    sigemptyset(&signals);
    for (int const number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU}) {
        struct sigaction inherited {};
        if (sigaction(number, nullptr, &inherited) == 0 && inherited.sa_handler != SIG_IGN) { // as under nohup
            sigaddset(&signals, number);
        }
    }
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::thread([signals] {
        siginfo_t info{};
        while (sigwaitinfo(&signals, &info) < 0 || divert(info)) {
        }
        termination().request_stop();
        discard_partial_outputs();
        exit_like({128 + info.si_signo, info.si_signo});
    }).detach();
    std::signal(SIGXFSZ, SIG_IGN); // a file size limit then fails the write, like a full disk
    // A job outlives whoever reads its messages. This is not SIG_IGN, which children would inherit.
    if (struct sigaction inherited{}; sigaction(SIGPIPE, nullptr, &inherited) == 0 && inherited.sa_handler != SIG_IGN) {
        std::signal(SIGPIPE, [](int /*number*/) {});
    }
}

std::stop_source& termination()
{
    static auto& source = *new std::stop_source;
    return source;
}

SignalDiversion::SignalDiversion(std::function<void(int, bool)> handle)
{
    std::scoped_lock const lock(diversion().mutex);
    diversion().handle = std::move(handle);
}

SignalDiversion::~SignalDiversion()
{
    std::scoped_lock const lock(diversion().mutex);
    diversion().handle = nullptr;
}

SignalRelay::SignalRelay()
    : diversion_([this](int number, bool is_from_terminal) {
          std::scoped_lock const lock(mutex_);
          received_ = number;
          for (node::Child const* const child : children_) {
              if (!is_from_terminal || getpgid(child->pid()) != getpgrp()) {
                  child->signal(number);
              }
          }
      })
{
}

void SignalRelay::add(node::Child const& child)
{
    std::scoped_lock const lock(mutex_);
    children_.push_back(&child);
    if (received_ != 0) {
        child.signal(received_);
    }
}

void SignalRelay::forget(node::Child const& child)
{
    std::scoped_lock const lock(mutex_);
    std::erase(children_, &child);
}

void exit_like(node::ExitStatus status)
{
    if (status.signal != 0) {
        rlimit const no_core{}; // ours would only replace the child's
        setrlimit(RLIMIT_CORE, &no_core);
        die_by(status.signal);
    }
    std::_Exit(status.code);
}

} // namespace wirespeed::cli
