#pragma once

#include "core/frame.hpp"
#include "io/archive.hpp"
#include "io/npy.hpp"

#include <filesystem>
#include <string>
#include <vector>

namespace wirespeed {

/// A frame's members, ready to be written.
using EncodedFrame = std::vector<PackedMember>;

/// Writes a frame file that Wire-Cell reads, in the container that the name asks for. It appears on `commit`.
class FrameWriter {
  public:
    /// \param memory  holds dense samples until they are written
    explicit FrameWriter(std::filesystem::path const& path, std::string tag = "*",
                         std::pmr::memory_resource* memory = std::pmr::get_default_resource());

    /// The slow half of writing a frame. Thread-safe.
    EncodedFrame encode(ChargeFrame const& frame) const;
    EncodedFrame encode(FrameInfo const& info, Samples const& samples) const;

    /// Neighbouring frames must differ in number.
    void append(EncodedFrame const& frame);

    void commit() { archive_->commit(); }

  private:
    EncodedFrame encode(FrameInfo const& info, NpyArray samples) const;

    std::unique_ptr<ArchiveWriter> archive_;
    std::string tag_;
    std::pmr::memory_resource* memory_;
};

} // namespace wirespeed
