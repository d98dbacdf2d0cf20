#pragma once

#include "backend/backend.hpp"

namespace wirespeed::cuda {

std::unique_ptr<CardArrays> new_arrays(int index);

} // namespace wirespeed::cuda
