#pragma once

#include "node/child.hpp"

#include <functional>

namespace wirespeed {

inline constexpr int bad_input_status = 2;

/// How some work ended, and why if it failed.
struct Ending {
    node::ExitStatus status;
    std::string cause;
};

/// How a job starts its programs. Several threads use it.
struct Launcher {
    std::function<node::ExitStatus(node::Command const&)> run; ///< to its end
    std::function<int()> signal;                               ///< that has asked the job to stop, or 0

    /// Runs a program, and passes its messages on. The cause is the last that speaks of an error, or else the last.
    Ending run_and_listen(node::Command command) const;
};

} // namespace wirespeed
