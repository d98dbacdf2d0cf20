#pragma once

#include "core/frame.hpp"
#include "io/archive.hpp"

namespace wirespeed {

/// A frame's members, ready to be written.
using EncodedFrame = std::vector<PackedMember>;

/// How charge frames are stored.
struct FrameFormat {
    std::string tag = "*";
    bool is_sparse = false; ///< only the ROIs; Wire-Cell cannot read that
};

/// Writes a frame file, in the container that the name asks for. It appears on `commit`.
class FrameWriter {
  public:
    explicit FrameWriter(std::filesystem::path const& path, FrameFormat format = {});

    /// The slow half of writing a frame. Thread-safe.
    EncodedFrame encode(ChargeFrame frame) const;
    EncodedFrame encode(FrameInfo const& info, Samples const& samples) const;

    /// Neighbouring frames must differ in number.
    void append(EncodedFrame const& frame);

    void commit() { archive_->commit(); }

  private:
    PackedMember pack(std::string_view kind, std::string_view tag, int number, Content content) const;
    void describe(FrameInfo const& info, EncodedFrame& members) const;

    std::unique_ptr<ArchiveWriter> archive_;
    FrameFormat format_;
};

} // namespace wirespeed
