#pragma once

#include "core/buffer.hpp"

#include <string>

namespace wirespeed::fuzz {

/// Each target defines it. It may throw an InputError, and do nothing worse.
void parse(Bytes input);

/// The path of a file in memory that holds `content`, until the next call.
std::string as_file(Bytes content);

} // namespace wirespeed::fuzz
