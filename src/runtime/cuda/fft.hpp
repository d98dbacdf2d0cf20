#pragma once

#include "runtime/gpu/driver.hpp"

namespace wirespeed::cuda {

std::unique_ptr<gpu::Fft> new_fft(gpu::FftShape const& shape);

} // namespace wirespeed::cuda
