#pragma once

#include "network/schedule.hpp"
#include "runtime/gpu/kernels/layer_arguments.hpp"
#include "runtime/gpu/stream.hpp"

namespace wirespeed::gpu {

/// A scale and a shift for each channel, as floats in one buffer.
struct ChannelScaling {
    void* buffer = nullptr; ///< null for none
    Offset scale = 0;
    Offset shift = 0;
};

/// A network's share of an arena. It turns a Schedule's places into kernels' arguments, and queues the passes that
/// all drivers have in common.
struct Tensors {
    Queue queue;
    Offset start;
    Offset scratch;
    std::size_t scratch_bytes;

    Tensor place(PlacedTensor const& tensor) const;
    Source place(PlacedSource const& source) const;
    Epilogue epilogue(Schedule::Step const& step) const;
    /// Of a step that has one source, without the places of its weights and bias.
    ConvolutionPass pass(Schedule::Step const& step, Extent kernel, Extent stride, Extent padding) const;

    /// The whole of a step whose operation is `scaling`.
    void gather_and_scale(Schedule::Step const& step, ChannelScaling scaling) const;
    /// Gives, in the scratch, the scaling that normalises each channel of `image` and then applies `learnt`.
    ChannelScaling normalisation(PlacedTensor const& image, ChannelScaling learnt, float epsilon) const;
    /// Writes the mean of each channel to the one pixel of `result`.
    void average(PlacedTensor const& image, PlacedTensor const& result) const;

    /// Bytes of scratch that the last two need.
    static std::size_t moments_size(int channels);
};

} // namespace wirespeed::gpu
