#pragma once

#include "engine/processor.hpp"
#include "files/file_job.hpp"

namespace wirespeed {

/// Frames a second from file to file, once the pipeline is full. It goes round the inputs for about `seconds`, and
/// leaves nothing behind. \param job  its `output` is a folder for scratch files
double file_rate(Processor& processor, FileJob job, double seconds);

} // namespace wirespeed
