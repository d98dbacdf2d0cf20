#pragma once

#include "backend/cuda/kernels.hpp"

#include <cufft.h>

#include <mutex>

namespace wirespeed::cuda {

/// A batch of unnormalised cuFFT transforms. Frames in flight share it, each bringing its own stream and work area.
class Fft {
  public:
    /// In elements: from one sample of a transform to the next, and from one transform to the next.
    struct Layout {
        int stride;
        int distance;
    };

    struct Queue {
        cudaStream_t stream;
        void* work_area; ///< of `work_size()` bytes
    };

    Fft(cufftType type, int length, int batch, Layout input, Layout output);
    Fft(Fft const&) = delete;
    Fft& operator=(Fft const&) = delete;
    ~Fft();

    std::size_t work_size() const { return work_size_; }

    void forward(Queue queue, float* signal, float2* spectrum) const;

    /// Overwrites `spectrum` too.
    void inverse(Queue queue, float2* spectrum, float* signal) const;

    /// \param direction  CUFFT_FORWARD or CUFFT_INVERSE
    void transform(Queue queue, float2* source, float2* target, int direction) const;

  private:
    std::unique_lock<std::mutex> claim(Queue queue) const;

    cufftHandle plan_ = 0;
    std::size_t work_size_ = 0;
    mutable std::mutex mutex_;
};

} // namespace wirespeed::cuda
