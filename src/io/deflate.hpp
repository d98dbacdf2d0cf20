#pragma once

#include "io/content.hpp"

namespace wirespeed {

/// A raw deflate stream of `content`, made for speed: samples are noise or zeros, so more effort gains little.
/// \param scratch  gives room for the content, twice, for the length of the call
Buffer deflated(Content const& content, std::pmr::memory_resource* scratch);

struct Checksums {
    std::uint32_t crc32 = 0;
    std::uint32_t adler32 = 1;
};

/// In one pass over memory.
Checksums checksums_of(Content const& content);

} // namespace wirespeed
