#pragma once

#include "io/npy.hpp"

#include <map>
#include <optional>
#include <string>

namespace wirespeed {

enum class Precision {
    automatic, ///< the network may use 16-bit floats
    fp32,
};

/// How each GPU is used. None of it changes the result.
struct GpuSettings {
    std::optional<std::size_t> memory_bytes; ///< the most that the process may hold on the card, all told
    int streams = 3;          ///< frames on the card at once, each with its own arena; fewer if memory is short
    int frames_in_flight = 6; ///< with those that wait for a stream or are being unpacked
    /// Streams that fetch frames ahead, each into a frame's worth of memory. With none, or through OpenCL, each stream
    /// fetches its own.
    int copy_streams = 1;
    /// For tests, since it is very slow: a step that writes outside its own arrays throws std::logic_error.
    bool checks_writes = false;
    /// Whether nothing else in the process uses the card. CUDA may then give up the stack that it keeps for every
    /// thread, which our kernels do not need.
    bool is_sole_user = false;
};

/// Stage arrays under names like "gauss_U", with their rows in the plan's order. docs/process.md lists them.
using Taps = std::map<std::string, NpyArray>;

} // namespace wirespeed
