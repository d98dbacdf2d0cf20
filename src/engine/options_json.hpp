#pragma once

#include "engine/processor.hpp"

#include <string>

namespace wirespeed {

/// From a JSON object, with the keys that wirespeed.h lists. It refuses any other.
Options parse_options(std::string const& json);

} // namespace wirespeed
