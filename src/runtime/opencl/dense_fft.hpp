#pragma once

#include "runtime/gpu/stream.hpp"
#include "runtime/opencl/runtime.hpp"

namespace wirespeed::opencl {

/// VkFFT's forward transform of dense complex rows, in place. One thread at a time may use it.
class DenseFft {
  public:
    DenseFft(Card const& card, int length, int rows);
    DenseFft(DenseFft const&) = delete;
    DenseFft& operator=(DenseFft const&) = delete;
    ~DenseFft();

    /// Bytes for the rows and the scratch, wherever they start.
    std::size_t work_size() const;
    /// Where the rows are, in that work area.
    gpu::Offset rows_in(gpu::Offset work) const;

    void run(cl_command_queue queue, gpu::Address work);

  private:
    struct Plan;
    std::unique_ptr<Plan> plan_;
};

} // namespace wirespeed::opencl
