#pragma once

#include "runtime/gpu/kernels/tensor_arguments.hpp"
#include "runtime/gpu/stream.hpp"
#include "runtime/opencl/runtime.hpp"

#include <map>
#include <mutex>

namespace wirespeed::opencl {

using Program = Owner<cl_program, clReleaseProgram>;

/// Compiles `source`, or takes the result from the disk cache.
Program build_program(Card const& card, std::string_view source, std::string const& options);

/// Our own kernels, built for one card. Thread-safe.
class Kernels {
  public:
    /// \param most_threads  in a block; it takes fewer if a kernel cannot have that many
    Kernels(Card const& card, int most_threads);

    int block_size() const { return block_size_; }

    /// \param event  may be null
    void launch(cl_command_queue queue, gpu::Launch const& launch, cl_event* event);

  private:
    /// Returns the threads that every kernel can have.
    std::size_t build(Card const& card);

    int block_size_;
    std::map<std::string, Owner<cl_kernel, clReleaseKernel>, std::less<>> kernels_;
    std::mutex mutex_; ///< a kernel keeps its arguments
};

} // namespace wirespeed::opencl
