#pragma once

#include "core/frame.hpp"
#include "io/archive.hpp"

namespace wirespeed {

class ChargeArrays;
class ChargeStore;

/// A frame's members, ready to be written.
using EncodedFrame = std::vector<PackedMember>;

/// How charge frames are stored.
struct FrameFormat {
    /// The charge is written under each of these. "gauss", "wiener" and "dnnsp" become a tag for each anode, with its
    /// ident after them, as in Wire-Cell. A tag that begins with "wiener" gets a frame's `wiener`, if it has that.
    std::vector<std::string> tags = {"*"};
    bool is_sparse = false;                   ///< only the ROIs; Wire-Cell cannot read that
    std::function<int(int channel)> anode_of; ///< if not given, no tag is numbered
};

/// Refuses a tag that Wire-Cell could not read back, and one that is given twice.
void check_tags(std::vector<std::string> const& tags);

/// Writes a frame file, in the container that the name asks for. It appears on `commit`.
class FrameWriter {
  public:
    explicit FrameWriter(std::filesystem::path const& path, FrameFormat format = {});
    FrameWriter(std::unique_ptr<ArchiveWriter> archive, FrameFormat format);

    /// The slow half of writing a frame. Thread-safe.
    EncodedFrame encode(ChargeFrame frame) const;
    EncodedFrame encode(FrameInfo const& info, Samples const& samples) const;
    /// For a job, which gathers a result anode by anode.
    /// \param is_ahead  whether the samples of its charge have gone through `encode_ahead` instead
    EncodedFrame encode(std::shared_ptr<ChargeStore const> const& store, int number, bool is_ahead = false) const;

    /// Neighbouring frames must differ in number.
    void append(EncodedFrame const& frame);

    /// Whether the samples of a frame's charge can be written ahead of the rest, part by part in the order of the
    /// channels. They can in a sparse zip that holds them once.
    bool writes_ahead() const;
    PackedMember encode_ahead(std::vector<float> charge, int number) const;
    void append_ahead(PackedMember const& piece);
    /// For a frame that will not be appended after all.
    void drop_ahead();

    ArchiveWriter& archive() { return *archive_; }
    void commit() { archive_->commit(); }

  private:
    PackedMember pack(std::string_view kind, std::string_view tag, int number, Content content) const;
    void add_charge(FrameInfo info, ChargeArrays const& arrays, std::string const& tag, bool is_ahead,
                    EncodedFrame& members) const;
    void add_axes(FrameInfo const& info, std::string const& tag, EncodedFrame& members) const;
    void add_masks(FrameInfo const& info, EncodedFrame& members) const;

    std::unique_ptr<ArchiveWriter> archive_;
    FrameFormat format_;
};

} // namespace wirespeed
