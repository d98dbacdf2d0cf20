#include "runtime/gpu/network.hpp"

#include "core/arithmetic.hpp"
#include "core/overloaded.hpp"
#include "runtime/gpu/tables.hpp"

#include <algorithm>

namespace wirespeed::gpu {
namespace {

std::vector<float> by_taps(layer::Convolution const& depthwise)
{
    std::size_t const taps = depthwise.kernel.area();
    std::vector<float> weights(depthwise.weights.size());
    for (std::size_t index = 0; index < weights.size(); ++index) {
        weights[index % taps * depthwise.out_channels + index / taps] = depthwise.weights[index];
    }
    return weights;
}

int most_outputs_in(Graph const& graph)
{
    int most = 0;
    for (auto const& node : graph.nodes()) {
        if (auto const* const layer = std::get_if<layer::Convolution>(&node.layer);
            layer != nullptr && !layer->is_depthwise) {
            most = std::max(most, layer->out_channels);
        }
    }
    return most;
}

} // namespace

Network::Network(Driver& driver, std::shared_ptr<Model const> model, bool is_half)
    : model_(std::move(model)), is_half_(is_half)
{
    if (model_->runtime) {
        return;
    }
    NetworkFacts const facts{is_half, most_outputs_in(model_->graph)};
    program_ =
        lower(model_->graph, {octet_size, [&](auto const&... shape) { return driver.gathers(shape..., facts); }});
    widest_ = std::ranges::max(program_.tensors, {}, &Program::Tensor::channels).channels;
    Tables tables;
    std::vector<std::vector<float>> reordered;
    auto const add_scaling = [&](layer::Affine const& affine, std::optional<float> epsilon) {
        steps_.emplace_back(Scaling{tables.add(affine.scale), tables.add(affine.shift), epsilon});
    };
    for (Program::Step const& step : program_.steps) {
        auto const add_convolution = [&](layer::Convolution const& layer) {
            if (layer.is_depthwise) {
                steps_.emplace_back(
                    Depthwise{&layer, tables.add(reordered.emplace_back(by_taps(layer))), tables.add(layer.bias)});
            } else {
                steps_.emplace_back(driver.new_convolution(step, facts));
            }
        };
        std::visit(Overloaded{add_convolution, [&](layer::Affine const& affine) { add_scaling(affine, std::nullopt); },
                              [&](layer::ImageNorm const& norm) { add_scaling(norm.learnt, norm.epsilon); },
                              [&](layer::GlobalMean const& mean) { steps_.emplace_back(mean); }},
                   step.operation);
    }
    weights_ = tables.upload(driver);
}

Network::Sized Network::lay_out(Extent image, std::size_t most_bytes) const
{
    if (model_->runtime) {
        return measure({Schedule(image, round_up(model_->graph.input_channels(), static_cast<int>(octet_size)))});
    }
    Sized whole = measure({Schedule(model_->graph, program_, image)});
    if (whole.bytes() <= most_bytes) {
        return whole;
    }
    std::size_t const room = most_bytes - std::min(most_bytes, whole.scratch_bytes);
    return measure(schedule_in_bands(model_->graph, program_, image, room / element_size()));
}

Network::Sized Network::measure(std::vector<Schedule> bands) const
{
    std::size_t scratch = model_->graph.sees_whole_image() ? Tensors::moments_size(widest_) : 0;
    for (Schedule const& band : bands) {
        for (std::size_t index = 0; index < steps_.size(); ++index) {
            if (auto const* const convolution = std::get_if<std::unique_ptr<Convolution>>(&steps_[index])) {
                scratch = std::max(scratch, (*convolution)->scratch_size(band.steps[index]));
            }
        }
    }
    std::size_t const tensors = round_up(arena_size(bands) * element_size(), 256);
    return {std::move(bands), tensors, scratch};
}

Tensors Network::tensors(Queue queue, Sized const& sized, Offset start) const
{
    queue.is_half = is_half_;
    return {queue, start, start + sized.tensor_bytes, sized.scratch_bytes};
}

void Network::run_on_host(Tensors const& tensors, Schedule const& whole) const
{
    Stream& stream = tensors.queue.stream;
    std::vector<float> pixels(whole.input.extent.area() * whole.input.channels);
    std::vector<float> logits(whole.input.extent.area());
    stream.fetch(tensors.queue.at(tensors.place(whole.input).start), pixels.data(), {pixels.size() * sizeof(float)});
    stream.synchronise();
    model_->runtime->run(pixels.data(), whole.input.channels, whole.input.extent, logits.data());
    stream.send(logits.data(), tensors.queue.at(tensors.place(whole.logits.tensor).start),
                {logits.size() * sizeof(float)});
    stream.synchronise();
}

std::optional<NarrowLaunch> Network::narrow_step(Tensors const& tensors, Schedule const& band, std::size_t index) const
{
    auto const* const convolution = std::get_if<std::unique_ptr<Convolution>>(&steps_[index]);
    return convolution != nullptr ? (*convolution)->narrow(tensors, band.steps[index]) : std::nullopt;
}

std::optional<NarrowLaunch> Network::first_step(Tensors const& tensors, Schedule const& band) const
{
    std::ptrdiff_t readers = 0;
    for (Program::Step const& step : program_.steps) {
        readers += std::ranges::count(step.sources, 0, &Program::Source::tensor) +
                   (step.addend && step.addend->tensor == 0 ? 1 : 0);
    }
    bool const is_only_reader = readers == 1 && program_.steps.front().sources.size() == 1 &&
                                program_.is_plain(program_.steps.front().sources.front());
    return is_only_reader ? narrow_step(tensors, band, 0) : std::nullopt;
}

std::optional<NarrowLaunch> Network::last_step(Tensors const& tensors, Schedule const& band) const
{
    bool const writes_logits = !steps_.empty() && program_.steps.back().output == program_.logits;
    return writes_logits ? narrow_step(tensors, band, steps_.size() - 1) : std::nullopt;
}

void Network::run(Tensors const& tensors, Schedule const& band, std::size_t first, std::size_t end) const
{
    if (model_->runtime) {
        run_on_host(tensors, band);
    }
    for (std::size_t index = first; index < end; ++index) {
        Schedule::Step const& step = band.steps[index];
        std::visit(
            Overloaded{[&](std::unique_ptr<Convolution> const& full) { full->run(tensors, step); },
                       [&](Depthwise const& depthwise) { convolve(tensors, depthwise, step); },
                       [&](Scaling const& scaling) { scale(tensors, scaling, step); },
                       [&](layer::GlobalMean const&) { tensors.average(step.sources.front().tensor, step.output); }},
            steps_[index]);
    }
}

void Network::scale(Tensors const& tensors, Scaling const& scaling, Schedule::Step const& step) const
{
    ChannelScaling const learnt{weights_.data(), scaling.scale, scaling.shift};
    tensors.gather_and_scale(
        step, scaling.epsilon ? tensors.normalisation(step.sources.front().tensor, learnt, *scaling.epsilon) : learnt);
}

void Network::convolve(Tensors const& tensors, Depthwise const& depthwise, Schedule::Step const& step) const
{
    ConvolutionPass pass =
        tensors.pass(step, depthwise.layer->kernel, depthwise.layer->stride, depthwise.layer->padding);
    pass.weights = depthwise.weights;
    pass.bias = depthwise.bias;
    Tensor const& output = pass.epilogue.output;
    tensors.queue.launch(convolve_depthwise,
                         tensors.queue.over(output.height, output.width * (output.channels / octet_size)), pass,
                         weights_.data());
}

} // namespace wirespeed::gpu
