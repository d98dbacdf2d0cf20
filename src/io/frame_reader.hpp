#pragma once

#include "core/frame.hpp"
#include "io/archive.hpp"
#include "io/npy.hpp"

#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace wirespeed {

/// A frame as it was read: one tag's samples, as 16-bit integers if they all are, or else as floats.
struct DenseFrame {
    FrameInfo info;
    Samples samples; ///< a view of `storage`
    NpyArray storage;
};

/// A frame that has been found in its file, but not yet decoded.
class StoredFrame {
  public:
    StoredFrame(std::string file_name, int number) : file_name_(std::move(file_name)), number_(number) {}

    int number() const { return number_; }

    /// The tag that `load` reads; "*" if the arrays have none.
    std::string const& tag() const { return tag_; }

    /// The file and the member of the samples, to put before the cause in a message.
    std::string place() const;

    /// Decodes and checks the arrays. Call it once, from any thread.
    DenseFrame load() const;

    /// Whether it is charge, stored as ROIs. If so, `load_sparse` may be called in place of `load`.
    bool is_sparse() const { return find("sparseinfo", tag_) != nullptr; }
    ChargeFrame load_sparse() const;

  private:
    friend class FrameReader;

    struct Array {
        std::string kind;
        std::string tag;
        Member member;
    };

    Array const* find(std::string_view kind, std::string_view tag) const;
    Array const& require(std::string_view kind) const;
    bool is_complete() const;
    FrameInfo load_info() const;
    void choose_tag(std::string const& wanted);

    std::string file_name_;
    int number_;
    std::string tag_;
    std::vector<Array> arrays_;
};

/// Reads a Wire-Cell frame file, or a sparse one. Every error names the file, and the member if there is one.
class FrameReader {
  public:
    /// \param tag     the arrays to read; if empty, the untagged ones, or else those of a frame's only tag
    /// \param memory  holds the samples
    explicit FrameReader(std::filesystem::path const& path, std::string tag = {},
                         std::pmr::memory_resource* memory = std::pmr::get_default_resource());

    /// Frames come in the order in which their first members are stored.
    std::optional<StoredFrame> next();

    /// The number of frames in the file, unless it is a stream that would have to be read to the end.
    std::optional<int> frame_count() const { return frame_count_; }

  private:
    bool gather_member();

    std::string file_name_;
    std::string tag_;
    std::unique_ptr<ArchiveReader> archive_;
    std::deque<StoredFrame> gathered_;
    int latest_number_ = 0; ///< the frame of the last member gathered
    bool found_any_ = false;
    std::optional<int> frame_count_;
};

/// Whether Wire-Cell gives this tag to the output of signal processing.
bool is_charge_tag(std::string_view tag);

} // namespace wirespeed
