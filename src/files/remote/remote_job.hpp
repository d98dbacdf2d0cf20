#pragma once

#include "files/file_job.hpp"

namespace wirespeed::remote {

/// Whether an input or the output is a URL.
bool is_remote(FileJob const& job);

/// Does such a job on copies in a scratch folder. It fetches the next output's inputs while it works on this one's.
/// \param process  does a job on local files
FileJobResult process_copies(FileJob const& job, std::function<FileJobResult(FileJob const&)> const& process);

} // namespace wirespeed::remote
