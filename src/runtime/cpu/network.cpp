#include "runtime/cpu/network.hpp"

#include "core/arithmetic.hpp"
#include "core/matrix.hpp"
#include "core/overloaded.hpp"
#include "core/simd.hpp"
#include "runtime/cpu/bfloat.hpp"
#include "runtime/cpu/gather.hpp"
#include "runtime/layer_rules.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace wirespeed::cpu {
namespace {

/// target = activation(values + addend), or with their product; `addend` may be null.
WIRESPEED_VECTORISED void finish(float const* values, float const* addend, bool multiplies, Activation activation,
                                 std::span<float> target)
{
    auto const store = [&](auto const& combined) {
#pragma omp simd
        for (std::size_t index = 0; index < target.size(); ++index) {
            target[index] = rules::activated(combined(index), activation.low, activation.high, activation.slope,
                                             activation.offset, activation.gates);
        }
    };
    if (addend == nullptr) {
        store([&](std::size_t index) { return values[index]; });
    } else if (multiplies) {
        store([&](std::size_t index) { return values[index] * addend[index]; });
    } else {
        store([&](std::size_t index) { return values[index] + addend[index]; });
    }
}

WIRESPEED_VECTORISED void scale_and_shift(layer::Affine const& affine, MatrixView<float> pixels)
{
    for (int pixel = 0; pixel < pixels.rows(); ++pixel) {
        float* const values = pixels[pixel].data();
#pragma omp simd
        for (int channel = 0; channel < pixels.columns(); ++channel) {
            values[channel] = affine.scale[channel] * values[channel] + affine.shift[channel];
        }
    }
}

WIRESPEED_VECTORISED void add_moments(MatrixView<float const> pixels, std::span<double> sums, std::span<double> squares)
{
    for (int pixel = 0; pixel < pixels.rows(); ++pixel) {
        float const* const values = pixels[pixel].data();
#pragma omp simd
        for (int channel = 0; channel < pixels.columns(); ++channel) {
            sums[channel] += values[channel];
            squares[channel] += square(values[channel]);
        }
    }
}

/// From [channel][pixel] to [pixel][channel]. The shipped networks' eight channels get a loop that can be vectorised.
template <class Element, class Convert>
void interleave(MatrixView<float const> channels, Element* pixels, Convert const& convert)
{
    auto const loop = [&, data = channels.data(), width = std::ptrdiff_t{channels.columns()}](std::ptrdiff_t count) {
#pragma omp simd
        for (std::ptrdiff_t pixel = 0; pixel < width; ++pixel) {
            for (std::ptrdiff_t channel = 0; channel < count; ++channel) {
                pixels[pixel * count + channel] = convert(data[channel * width + pixel]);
            }
        }
    };
    channels.rows() == 8 ? loop(8) : loop(channels.rows());
}

WIRESPEED_VECTORISED void interleave_floats(MatrixView<float const> channels, float* pixels)
{
    interleave(channels, pixels, std::identity());
}

WIRESPEED_VECTORISED void interleave_bfloats(MatrixView<float const> channels, Bfloat* pixels)
{
    interleave(channels, pixels, to_bfloat);
}

/// One step, on one image.
class Pass {
  public:
    Pass(Schedule::Step const& step, NetworkMemory& memory, Threads& threads)
        : step_(step), arena_(memory.arena.as<float>()), tiles_(memory.tiles), threads_(threads)
    {
    }

    void convolve(layer::Convolution const& layer, TileConvolution const& convolution) const
    {
        Extent const in = convolution.input_tile();
        Extent const out = convolution.output_tile();
        Extent const image = step_.output.extent;
        int const across = divide_up(image.width, out.width);
        threads_.for_each(divide_up(image.height, out.height) * across, [&](int tile, int slot) {
            NetworkMemory::Tiles& tiles = tiles_[slot];
            tiles.input.reserve(sizeof(float) * in.area() * layer.given_channels());
            tiles.output.reserve(sizeof(float) * out.area() * layer.out_channels);
            MatrixView const input(tiles.input.as<float>(), in.height, in.width * layer.given_channels());
            MatrixView const output(tiles.output.as<float>(), out.height, out.width * layer.out_channels);
            int const top = tile / across * out.height;
            int const left = tile % across * out.width;

            for (int line = 0; line < in.height; ++line) {
                gather_line(arena_, step_.sources, step_.extent,
                            top * layer.stride.height - layer.padding.height + line,
                            left * layer.stride.width - layer.padding.width, in.width, input[line].data());
            }
            convolution.run(input.data(), output.data(), tiles.spare);
            for (int line = 0; line < std::min(out.height, image.height - top); ++line) {
                store(output[line].data(), top + line, left, std::min(out.width, image.width - left), tiles.spare);
            }
        });
    }

    void scale(layer::Affine const& affine) const
    {
        PlacedTensor const& output = step_.output;
        threads_.for_each(output.extent.height, [&](int y, int slot) {
            MatrixView const line(arena_ + output.at(y, 0), output.extent.width, output.channels);
            gather_line(arena_, step_.sources, step_.extent, y, 0, line.rows(), line.data());
            scale_and_shift(affine, line);
            store(line.data(), y, 0, line.rows(), tiles_[slot].spare);
        });
    }

    void normalise(layer::ImageNorm const& norm) const
    {
        auto const [means, variances] = moments();
        scale(layer::Affine::normalising(norm.learnt, means, variances, norm.epsilon));
    }

    void average() const { std::ranges::copy(moments().first, arena_ + step_.output.offset); }

  private:
    /// Each channel's mean and variance. Each line has its own sums, and these are added in order.
    std::pair<std::vector<float>, std::vector<float>> moments() const
    {
        PlacedTensor const& input = step_.sources.front().tensor;
        Matrix<double> sums(input.extent.height, input.channels);
        Matrix<double> squares(input.extent.height, input.channels);
        threads_.for_each(input.extent.height, [&](int y, int /*slot*/) {
            add_moments({arena_ + input.at(y, 0), input.extent.width, input.channels}, sums[y], squares[y]);
        });
        std::vector<float> means;
        std::vector<float> variances;
        for (int channel = 0; channel < input.channels; ++channel) {
            double mean = 0;
            double mean_square = 0;
            for (int y = 0; y < input.extent.height; ++y) {
                mean += sums[y][channel] / static_cast<double>(input.extent.area());
                mean_square += squares[y][channel] / static_cast<double>(input.extent.area());
            }
            means.push_back(static_cast<float>(mean));
            variances.push_back(static_cast<float>(std::max(mean_square - square(mean), 0.0)));
        }
        return {means, variances};
    }

    /// Writes `count` pixels of the output, with the addend and the activation.
    void store(float const* values, int y, int x, int count, Buffer& spare) const
    {
        std::span const target(arena_ + step_.output.at(y, x), arena_ + step_.output.at(y, x + count));
        if (step_.addend) {
            spare.reserve(target.size_bytes());
            gather_line(arena_, {&*step_.addend, 1}, step_.output.extent, y, x, count, spare.as<float>());
        }
        finish(values, step_.addend ? spare.as<float>() : nullptr, step_.multiplies, step_.activation, target);
    }

    Schedule::Step const& step_;

    float* arena_;
    std::vector<NetworkMemory::Tiles>& tiles_;
    Threads& threads_;
};

} // namespace

Network::Network(std::shared_ptr<Model const> model, std::vector<Instructions> const& choices)
    : model_(std::move(model)), program_(model_->runtime ? Program() : lower(model_->graph, {}))
{
    for (Instructions const choice : choices) {
        auto const suits = [&](Program::Step const& step) { return NarrowConvolution::suits(program_, step, choice); };
        if (is_supported(choice) && !program_.steps.empty() && std::ranges::all_of(program_.steps, suits)) {
            for (Program::Step const& step : program_.steps) {
                narrow_steps_.emplace_back(std::get<layer::Convolution>(step.operation), choice);
            }
            bits_ /= elements_per_word(choice);
            return;
        }
    }
    for (std::size_t step = 0; step < program_.steps.size(); ++step) {
        if (auto const* const convolution = std::get_if<layer::Convolution>(&program_.steps[step].operation)) {
            convolutions_.emplace(step, *convolution);
        }
    }
}

std::shared_ptr<Schedule const> Network::prepare(Extent image, NetworkMemory& memory) const
{
    auto schedule = schedules_.get(image, [&] {
        return std::make_shared<Schedule>(model_->runtime ? Schedule(image, model_->graph.input_channels())
                                                          : Schedule(model_->graph, program_, image));
    });
    memory.arena.reserve(bits() / 8 * schedule->arena_size);
    return schedule;
}

void Network::put_row(Schedule const& schedule, NetworkMemory& memory, int row, MatrixView<float const> channels) const
{
    if (bits() == 16) {
        interleave_bfloats(channels, memory.arena.as<Bfloat>() + schedule.input.at(row, 0));
    } else {
        interleave_floats(channels, memory.arena.as<float>() + schedule.input.at(row, 0));
    }
}

void Network::get_logits(Schedule const& schedule, NetworkMemory const& memory, int row, std::span<float> logits) const
{
    PlacedLogits const& placed = schedule.logits;
    for (int first = 0; first < placed.block; ++first) {
        std::size_t element = placed.at(row, first);
        for (std::size_t slice = first; slice < logits.size();
             slice += placed.block, element += placed.tensor.channels) {
            logits[slice] =
                bits() == 16 ? from_bfloat(memory.arena.as<Bfloat>()[element]) : memory.arena.as<float>()[element];
        }
    }
}

void Network::run(Schedule const& schedule, NetworkMemory& memory, Threads& threads) const
{
    if (model_->runtime) {
        auto* const arena = memory.arena.as<float>();
        model_->runtime->run(arena, schedule.input.channels, schedule.input.extent,
                             arena + schedule.logits.tensor.offset);
    }
    memory.tiles.resize(threads.count());
    for (std::size_t step = 0; step < narrow_steps_.size(); ++step) {
        threads.for_each(schedule.steps[step].output.extent.height, [&](int y, int slot) {
            narrow_steps_[step].run(schedule.steps[step], y, memory.arena, memory.tiles[slot].spare);
        });
    }
    for (std::size_t step = narrow_steps_.size(); step < program_.steps.size(); ++step) {
        Pass const pass(schedule.steps[step], memory, threads);
        std::visit(Overloaded{[&](layer::Convolution const& layer) { pass.convolve(layer, convolutions_.at(step)); },
                              [&](layer::Affine const& affine) { pass.scale(affine); },
                              [&](layer::ImageNorm const& norm) { pass.normalise(norm); },
                              [&](layer::GlobalMean const&) { pass.average(); }},
                   program_.steps[step].operation);
    }
}

} // namespace wirespeed::cpu
