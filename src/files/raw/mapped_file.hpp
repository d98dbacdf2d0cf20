#pragma once

#include "io/file.hpp"

#include <cstdint>
#include <memory>
#include <span>

namespace wirespeed::raw {

/// Some bytes of a MappedFile that may be read. A mapped file that shrank would end the process, so it holds a lease,
/// which makes any writer wait. Keep it for milliseconds only.
class MappedRange {
  public:
    MappedRange(MappedRange const&) = delete;
    MappedRange& operator=(MappedRange const&) = delete;
    ~MappedRange();

    /// False if the bytes do not lie within it. They pass the processor's caches by, since a card reads them next.
    bool copy(std::uint64_t offset, std::span<std::byte> target) const;

  private:
    friend class MappedFile;
    explicit MappedRange(int descriptor) : descriptor_(descriptor) {}

    int descriptor_; ///< its own, since a lease belongs to one opening of a file
    std::uint64_t first_ = 0;
    std::span<std::byte> bytes_;
};

/// Lets us copy a file out of the page cache ourselves, which is quicker than the kernel's read. The whole is mapped
/// once, since each new mapping would hold up all other threads. Thread-safe.
class MappedFile {
  public:
    /// \param file  it must outlive this
    explicit MappedFile(InputFile const& file);
    MappedFile(MappedFile const&) = delete;
    MappedFile& operator=(MappedFile const&) = delete;
    ~MappedFile();

    /// Null unless that is safe: the file must be the user's own, on a local disk, and open for writing to no one.
    std::unique_ptr<MappedRange> range(std::uint64_t first, std::uint64_t end) const;

  private:
    int descriptor_;
    std::span<std::byte> bytes_; ///< empty if it could not be mapped
};

} // namespace wirespeed::raw
