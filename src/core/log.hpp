#pragma once

#include <functional>
#include <string_view>

namespace wirespeed {

using WarningHandler = std::function<void(std::string_view message)>;

/// Sends all later warnings of this process to `handler`, and returns the one before. It is called by one thread at a
/// time, and must not throw. With none, warnings go to the spdlog logger "wirespeed" if the host program has registered
/// one, and otherwise to standard error.
WarningHandler set_warning_handler(WarningHandler handler);

/// Tells the user of something that does not stop the job.
void warn(std::string_view message);

} // namespace wirespeed
