#pragma once

#include "io/content.hpp"

namespace wirespeed {

/// A raw deflate stream of `content`, made for speed: samples are noise or zeros, so more effort gains little.
Buffer deflated(Content const& content);

std::uint32_t crc_of(Content const& content);

} // namespace wirespeed
