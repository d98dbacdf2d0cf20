#pragma once

#include "files/stored_frame.hpp"
#include "io/raw/channel_map.hpp"

#include <deque>
#include <exception>

namespace wirespeed {

struct ReadOptions {
    /// The arrays to read: a tag, or "raw" for all of "raw0", "raw1"... If empty: the untagged ones, or else the only
    /// ones, or else "gauss" among charge.
    std::string tag;
    std::shared_ptr<raw::ChannelMap const> channel_map; ///< for DUNE's raw data
    bool salvages = false; ///< gives the frames before the damage in an archive, and only then the error
    std::pmr::memory_resource* memory = std::pmr::get_default_resource(); ///< holds the samples
    bool joins_sequences = true; ///< or else each part of a trigger's window in raw data is a frame of its own
    std::string name;            ///< of the file, in messages; if empty, its path
};

/// Reads a Wire-Cell frame file, a sparse one, or DUNE's raw HDF5. Every error names the file, and any member.
/// It warns of any sign that frames or arrays have been lost.
class FrameReader {
  public:
    explicit FrameReader(std::filesystem::path const& path, ReadOptions options = {});

    /// Frames come in the order in which their first members are stored. After an error it goes on with any that
    /// follow.
    std::optional<StoredFrame> next();

    /// The number of frames in the file, which is always known.
    std::optional<int> frame_count() const { return frame_count_; }

  private:
    void list_records(std::filesystem::path const& path);
    void list_arrays(ArchiveReader& archive);
    void join_folders();
    void note_tags(StoredFrame const& frame);
    void doubt(std::string const& cause);

    std::string file_name_;
    ReadOptions options_;
    std::deque<StoredFrame> frames_;  ///< that are still to come
    std::vector<std::string> doubts_; ///< for the next frame to carry
    std::vector<std::string> first_tags_;
    bool has_told_of_tags_ = false;
    int frame_count_ = 0;
    std::exception_ptr damage_;
};

} // namespace wirespeed
