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

    /// \param event  may be null; if it is not, the kernel must always have the same grid, for it takes no turn
    void launch(cl_command_queue queue, gpu::Launch const& launch, cl_event* event);

  private:
    /// Returns the threads that every kernel can have.
    std::size_t build(Card const& card);

    struct Kernel {
        Owner<cl_kernel, clReleaseKernel> handle;
        Owner<cl_event, clReleaseEvent> last_launch; ///< if launches take turns
    };

    int block_size_;
    /// On a CPU, each launch waits for the last of the same kernel, in whatever queue. PoCL 3.1 miscounts a kernel's
    /// users, and aborts, if it is started with a wider grid than ever before while it is still running.
    bool takes_turns_;
    std::map<std::string, Kernel, std::less<>> kernels_;
    std::mutex mutex_; ///< a kernel keeps its arguments
};

} // namespace wirespeed::opencl
