#pragma once

#include "runtime/cuda/stream.hpp"
#include "runtime/gpu/driver.hpp"

#include <map>

namespace wirespeed::cuda {

/// Once work has recurred, it is recorded as a CUDA graph, which the card takes in one launch rather than a hundred.
class GraphCache final : public gpu::GraphCache {
  public:
    bool has_branches() const override { return true; }
    void run(gpu::Stream& stream, void const* arena, Enqueue const& enqueue) override;

  private:
    using Graph = Owner<cudaGraphExec_t, cudaGraphExecDestroy>;

    static Graph record(Enqueue const& enqueue);

    int runs_ = 0;
    std::map<void const*, Graph> graphs_; ///< by arena; null where recording failed
};

} // namespace wirespeed::cuda
