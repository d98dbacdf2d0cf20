#include "runtime/gpu/tensors.hpp"

namespace wirespeed::gpu {
namespace {

static_assert(static_cast<int>(Resampling::none) == as_stored &&
              static_cast<int>(Resampling::max_pool) == by_max_pool &&
              static_cast<int>(Resampling::nearest) == by_nearest &&
              static_cast<int>(Resampling::bilinear) == by_bilinear &&
              static_cast<int>(Resampling::bilinear_corners) == by_bilinear_corners);

/// The scratch holds a scaling, then the moments.
MomentsPass queue_moments(Tensors const& tensors, PlacedTensor const& image)
{
    int const octets = image.channels / octet_size;
    MomentsPass const pass{.image = tensors.place(image),
                           .moments = tensors.scratch + 2 * sizeof(float) * image.channels,
                           .result = tensors.scratch,
                           .octets_per_block = std::min(octets, tensors.queue.block_size / octet_size)};
    tensors.queue.launch(sum_moments, {image_parts, divide_up(octets, pass.octets_per_block)}, pass);
    return pass;
}

} // namespace

Tensor Tensors::place(PlacedTensor const& tensor) const
{
    return {start + tensor.offset * (queue.is_half ? 2 : 4), tensor.extent.height, tensor.extent.width,
            tensor.channels};
}

Source Tensors::place(PlacedSource const& source) const
{
    return {.tensor = place(source.tensor),
            .resampling = static_cast<int>(source.resampling),
            .height = source.resampled.height,
            .width = source.resampled.width,
            .top = source.shift.height,
            .left = source.shift.width,
            .whole_height = source.whole.height,
            .whole_width = source.whole.width,
            .first_row = source.first_row,
            .row_shrinkage = source.row_shrinkage(),
            .column_shrinkage = source.column_shrinkage()};
}

Epilogue Tensors::epilogue(Schedule::Step const& step) const
{
    Activation const& activation = step.activation;
    Epilogue result{.combination = no_addend,
                    .nonlinearity = {activation.low, activation.high, activation.slope, activation.offset,
                                     static_cast<int>(activation.gates), static_cast<int>(activation == Activation())},
                    .output = place(step.output)};
    if (step.addend) {
        result.combination = step.multiplies ? multiplies_by_addend : adds_addend;
        result.addend = place(*step.addend);
    }
    return result;
}

ConvolutionPass Tensors::pass(Schedule::Step const& step, Extent kernel, Extent stride, Extent padding) const
{
    return {.source = place(step.sources.front()),
            .epilogue = epilogue(step),
            .height = step.extent.height,
            .width = step.extent.width,
            .taps_down = kernel.height,
            .taps_across = kernel.width,
            .stride_down = stride.height,
            .stride_across = stride.width,
            .padding_top = padding.height,
            .padding_left = padding.width};
}

void Tensors::gather_and_scale(Schedule::Step const& step, ChannelScaling scaling) const
{
    bool const scales = scaling.buffer != nullptr;
    ScalingPass share{
        .epilogue = epilogue(step), .scale = scaling.scale, .shift = scaling.shift, .scales = static_cast<int>(scales)};
    for (PlacedSource const& source : step.sources) {
        share.source = place(source);
        bool const interpolates = !step.addend && (source.resampling == Resampling::bilinear ||
                                                   source.resampling == Resampling::bilinear_corners);
        queue.launch(
            interpolates ? interpolate_and_scale : gpu::gather_and_scale,
            queue.over(divide_up<int>(step.output.extent.height, interpolates ? interpolated_rows : gathered_rows),
                       step.output.extent.width * (source.tensor.channels / octet_size)),
            share, scales ? scaling.buffer : queue.arena);
        share.first_channel += source.tensor.channels;
    }
}

ChannelScaling Tensors::normalisation(PlacedTensor const& image, ChannelScaling learnt, float epsilon) const
{
    MomentsPass moments = queue_moments(*this, image);
    moments.learnt_scale = learnt.scale;
    moments.learnt_shift = learnt.shift;
    moments.epsilon = epsilon;
    queue.launch(finish_normalisation, {image.channels}, moments, learnt.buffer);
    return {queue.arena, moments.result, moments.result + sizeof(float) * image.channels};
}

void Tensors::average(PlacedTensor const& image, PlacedTensor const& result) const
{
    MomentsPass moments = queue_moments(*this, image);
    moments.result = place(result).start;
    queue.launch(finish_mean, {image.channels}, moments);
}

std::size_t Tensors::moments_size(int channels)
{
    return 2 * sizeof(float) * (image_parts + 1) * channels;
}

} // namespace wirespeed::gpu
