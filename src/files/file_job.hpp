#pragma once

#include "engine/processor.hpp"
#include "files/frame_writer.hpp"
#include "files/remote_file.hpp"
#include "io/raw/channel_map.hpp"

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace wirespeed {

struct Progress {
    int frames = 0;           ///< written so far
    std::optional<int> total; ///< as estimated from the files opened so far
};

/// Frame files in, frame files out. Inputs and the output may be root:// or https:// URLs.
struct FileJob {
    std::vector<std::filesystem::path> inputs;
    std::filesystem::path output; ///< a file for all the frames, or a folder for a file of each input's name
    std::string tag;              ///< as ReadOptions has it
    std::shared_ptr<raw::ChannelMap const> channel_map; ///< for raw data, in place of the description's
    FrameFormat format;                                 ///< the job sets `anode_of`
    bool continuous = false;                            ///< all the frames, in order, are one unbroken readout
    bool renumber = false;   ///< number each output's frames from 0, rather than refuse a number that recurs
    bool resume = false;     ///< go on from where the same job stopped
    bool keep_going = false; ///< skip a frame that is refused; a SetupError still ends the job
    /// A request to stop returns once the partial outputs are closed. The job then ends with an Error.
    std::stop_token stop;
    bool keeps_partial = true;  ///< or else an output that is not finished is removed
    std::filesystem::path dump; ///< if given, an archive for the first frame's stage arrays

    /// Called after each frame, from one thread at a time.
    std::function<void(Progress const&)> on_progress;

    /// With `resume`: begin anew where the earlier work was of other inputs or settings, or has skipped frames.
    bool restarts = false;

    /// For inputs that are copies: the files that messages and provenance name in their place.
    std::map<std::filesystem::path, RemoteFile> origins;

    std::string name_of(std::filesystem::path const& input) const
    {
        return origins.contains(input) ? origins.at(input).url : input.string();
    }
};

struct FileJobResult {
    std::vector<std::filesystem::path> outputs;
    int frames = 0;
    int resumed_frames = 0; ///< of those, that an earlier job had written
    std::size_t rois = 0;
    std::vector<std::string> skipped;  ///< each with its place and cause
    std::vector<std::string> warnings; ///< why frames that were written may be wrong
};

/// Reads, computes and writes at the same time, in order and in bounded memory. Each output appears only when it is
/// whole, with its provenance beside it; those that were finished before a failure stay, and so do the
/// finished frames of the others, as "OUT.partial".
FileJobResult process_files(Processor& processor, FileJob const& job);

} // namespace wirespeed
