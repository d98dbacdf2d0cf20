#pragma once

#include "node/child.hpp"

#include <atomic>
#include <functional>
#include <mutex>
#include <stop_token>

namespace wirespeed::cli {

/// Has the signals that end a job close or remove its partial files first. A thread waits for them, since a handler
/// may not take locks. Call it before any other thread starts.
void watch_signals();

/// Such a signal asks this to stop, and ends the program once its callbacks have returned.
std::stop_source& termination();

/// While it lives, those signals go to a function instead, on the thread that waits for them.
class SignalDiversion {
  public:
    /// \param handle  gets the signal, and whether the terminal sent it, and so to our children too
    explicit SignalDiversion(std::function<void(int signal, bool is_from_terminal)> handle);
    SignalDiversion(SignalDiversion const&) = delete;
    SignalDiversion& operator=(SignalDiversion const&) = delete;
    ~SignalDiversion();
};

/// Passes signals on to children, also to one that starts just after a signal has come.
class SignalRelay {
  public:
    SignalRelay();

    /// It must outlive this, or `forget`.
    void add(node::Child const& child);
    void forget(node::Child const& child);

    /// The last one, or 0.
    int received() const { return received_; }

  private:
    std::mutex mutex_;
    std::vector<node::Child const*> children_;
    std::atomic<int> received_ = 0;
    SignalDiversion diversion_;
};

/// Ends this process as a child ended: with its status, or by its signal. It runs no exit handlers, since a driver that
/// hangs could hang them too.
[[noreturn]] void exit_like(node::ExitStatus status);

} // namespace wirespeed::cli
