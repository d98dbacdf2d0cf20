#pragma once

#include "io/file.hpp"

#include <cstdint>
#include <memory>
#include <span>

namespace wirespeed::raw {

/// Some bytes of a file, mapped so that we can copy them out of the page cache ourselves, which takes about half as
/// long as the kernel's read. A mapped file that shrank would end the process, so it holds a lease, which makes any
/// writer wait. Keep it for milliseconds only.
class MappedRange {
  public:
    /// Null unless that is safe: the file must be the user's own, on a local disk, and open for writing to no one.
    static std::unique_ptr<MappedRange> of(InputFile const& file, std::uint64_t first, std::uint64_t end);

    MappedRange(MappedRange const&) = delete;
    MappedRange& operator=(MappedRange const&) = delete;
    ~MappedRange();

    /// False if the bytes do not lie within it. They pass the processor's caches by, since a card reads them next.
    bool copy(std::uint64_t offset, std::span<std::byte> target) const;

  private:
    explicit MappedRange(int descriptor) : descriptor_(descriptor) {}

    int descriptor_; ///< its own, since a lease belongs to one opening of a file
    std::uint64_t first_ = 0;
    std::span<std::byte> bytes_;
};

} // namespace wirespeed::raw
