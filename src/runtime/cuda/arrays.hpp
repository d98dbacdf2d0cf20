#pragma once

#include "runtime/device.hpp"

namespace wirespeed::cuda {

std::unique_ptr<CardArrays> new_arrays(int index);

} // namespace wirespeed::cuda
