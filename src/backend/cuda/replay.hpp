#pragma once

#include "backend/cuda/runtime.hpp"

#include <functional>
#include <map>

namespace wirespeed::cuda {

/// Work that is the same each time for one arena. Once it has recurred, it is recorded as a CUDA graph, which the card
/// takes in one launch rather than a hundred.
class Replay {
  public:
    /// \param enqueue  puts the work on the stream that it is given
    void run(cudaStream_t stream, void const* arena, std::function<void(cudaStream_t)> const& enqueue);

  private:
    using Graph = Owner<cudaGraphExec_t, cudaGraphExecDestroy>;

    static Graph record(std::function<void(cudaStream_t)> const& enqueue);

    int runs_ = 0;
    std::map<void const*, Graph> graphs_; ///< by arena; null where recording failed
};

} // namespace wirespeed::cuda
