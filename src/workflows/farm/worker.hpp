#pragma once

#include "workflows/farm/launcher.hpp"

namespace wirespeed {

/// Does what is left of the task in a file, with its workflows side by side, and logs what becomes of each input. One
/// input that fails does not keep the others from being done.
/// \return  the gravest status: a signal, then a failure, then bad input
node::ExitStatus do_task(std::filesystem::path const& task_file, Launcher const& launcher);

} // namespace wirespeed
