#pragma once

#include "io/archive.hpp"
#include "io/dense_frame.hpp"

namespace wirespeed {

namespace raw {
struct Record;
}

/// A frame that has been found in its file, but not yet decoded.
class StoredFrame {
  public:
    /// One that is made of arrays, which FrameReader adds.
    StoredFrame(std::string file_name, int number, std::pmr::memory_resource* memory)
        : file_name_(std::move(file_name)), number_(number), memory_(memory)
    {
    }

    /// One of raw data.
    StoredFrame(std::string file_name, int number, std::string group, std::function<DenseFrame()> decode)
        : file_name_(std::move(file_name)), number_(number), tags_{"*"}, group_(std::move(group)),
          decode_(std::move(decode))
    {
    }

    int number() const { return number_; }

    /// The tag that `load` reads, or the first of them; "*" if the arrays have none.
    std::string const& tag() const { return tags_.front(); }

    /// The file and the member of the samples, to put before the cause in a message.
    std::string place() const;

    /// Decodes and checks the arrays. Call it once, from any thread.
    DenseFrame load() const;

    /// Whether it is charge that is stored as ROIs.
    bool is_sparse() const { return find("sparseinfo", tag()) != nullptr; }

    /// Whether its layout or its tag says that it has been through signal processing.
    bool is_charge() const;

    /// Null unless it is raw data, which a job loads anode by anode.
    raw::Record const* record() const { return record_.get(); }

    /// What its reader has warned of since the frame before.
    std::vector<std::string> const& doubts() const { return doubts_; }

  private:
    friend class FrameReader;

    struct Array {
        std::string kind;
        std::string tag;
        Member member;
    };

    Array const* find(std::string_view kind, std::string_view tag) const;
    Member const& require(std::string_view kind, std::string_view tag) const;
    bool is_complete() const;
    void choose_tags(std::string const& wanted);
    DenseFrame load_tag(std::string const& tag) const;
    DenseFrame stack(std::vector<DenseFrame> const& parts) const;

    std::string file_name_;
    int number_;
    std::pmr::memory_resource* memory_ = nullptr;
    std::vector<std::string> tags_; ///< one for each anode, if they are stored apart
    std::vector<Array> arrays_;
    bool repeats_ = false; ///< its first array has the name of an earlier one
    std::vector<std::string> doubts_;
    std::string group_;
    std::function<DenseFrame()> decode_;
    std::shared_ptr<raw::Record const> record_;
};

} // namespace wirespeed
