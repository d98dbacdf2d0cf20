#pragma once

#include "core/buffer.hpp"

namespace wirespeed::fuzz {

/// Each target defines it. It may throw an InputError, and do nothing worse.
void parse(Bytes input);

} // namespace wirespeed::fuzz
