#include "runtime/cuda/graph_cache.hpp"

#include "core/error.hpp"

namespace wirespeed::cuda {

void GraphCache::run(gpu::Stream& stream, void const* arena, Enqueue const& enqueue)
{
    constexpr int runs_before_recording = 24; // a short job, or a length that seldom recurs, would not repay it
    constexpr std::size_t most_graphs = 16;
    if (runs_ < runs_before_recording) {
        ++runs_;
        enqueue(std::array{&stream});
        return;
    }
    if (!graphs_.contains(arena)) {
        if (graphs_.size() == most_graphs) {
            graphs_.clear();
        }
        graphs_[arena] = record(enqueue);
    }
    if (Graph const& graph = graphs_[arena]) {
        check(cudaGraphLaunch(graph.get(), native(stream)), "starting the frame");
    } else {
        enqueue(std::array{&stream});
    }
}

// Another thread of the host program can spoil a recording, by waiting for the whole card. That only costs speed, and
// a real fault shows again when the work is queued directly.
GraphCache::Graph GraphCache::record(Enqueue const& enqueue)
{
    Stream stream;
    std::array<Stream, 2> branches; // so that each plane has one
    check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeThreadLocal), "recording the frame");
    bool is_whole = true;
    try {
        enqueue(std::array<gpu::Stream*, 3>{&stream, &branches.front(), &branches.back()});
    } catch (Error const&) {
        is_whole = false;
    }
    cudaGraph_t captured = nullptr;
    is_whole = cudaStreamEndCapture(stream.get(), &captured) == cudaSuccess && is_whole;
    Owner<cudaGraph_t, cudaGraphDestroy> const owner(captured);
    cudaGraphExec_t graph = nullptr;
    if (!is_whole || cudaGraphInstantiate(&graph, captured, 0) != cudaSuccess) {
        cudaGetLastError();
        return nullptr;
    }
    return Graph(graph);
}

} // namespace wirespeed::cuda
