#pragma once

#include "files/file_job.hpp"

namespace wirespeed {

/// How far behind the writer we are, just after a file.
struct Backlog {
    std::filesystem::path input;
    int frames;          ///< in it
    double behind_s;     ///< since it was last written to
    std::size_t waiting; ///< further files that are whole
};

struct Watch {
    std::filesystem::path folder;
    std::optional<double> until_idle_s; ///< end once no file has come for so long
    std::function<void(Backlog const&)> on_file;
};

/// Runs `job` on each frame file or raw file that appears in a folder, the oldest first, into the folder `job.output`.
/// A file whose name ends in ".writing" is not whole yet. One whose result is there already is not done again. One
/// that is refused counts as skipped, and is tried again if it changes.
FileJobResult watch_folder(Processor& processor, FileJob job, Watch const& watch);

/// Refuses at once what `watch_folder` would.
void check_watch(FileJob const& job, Watch const& watch);

} // namespace wirespeed
