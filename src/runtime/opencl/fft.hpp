#pragma once

#include "core/recent_cache.hpp"
#include "runtime/gpu/driver.hpp"
#include "runtime/opencl/dense_fft.hpp"

namespace wirespeed::opencl {

/// Makes every kind of transform from the one that VkFFT compiles, between two passes of our own. Compiling is slow,
/// so batches of about the same size share a plan.
class Ffts {
  public:
    explicit Ffts(Card const& card) : card_(card) {}

    std::unique_ptr<gpu::Fft> make(gpu::FftShape const& shape);

  private:
    Card const& card_;
    RecentCache<std::pair<int, int>, DenseFft> plans_{32}; ///< by length and rows
};

} // namespace wirespeed::opencl
