#include "support/slow_network.hpp"

#include "core/arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace wirespeed::test {
namespace {

double pixel_or_zero(Matrix<double> const& plane, int y, int x)
{
    return y >= 0 && y < plane.rows() && x >= 0 && x < plane.columns() ? plane[y][x] : 0;
}

/// The share of pixel `from` of a line of `size` in pixel `to` of its enlargement.
double tent(int from, int size, int to, int enlarged, bool corners_aligned)
{
    double const position =
        corners_aligned ? to * (size - 1.0) / std::max(enlarged - 1, 1) : (to + 0.5) * size / enlarged - 0.5;
    return std::max(1 - std::abs(std::clamp(position, 0.0, size - 1.0) - from), 0.0);
}

/// One pixel of one channel of a node's result.
struct Pixel {
    std::vector<Planes const*> const& inputs;
    Extent extent;
    int channel;
    int y;
    int x;

    Matrix<double> const& plane() const { return inputs[0]->at(channel); }
    double own() const { return plane()[y][x]; }

    double operator()(layer::Input const& /*input*/) const { return own(); }
    double operator()(Activation const& a) const
    {
        return (a.gates ? own() : 1) * std::clamp<double>(a.slope * own() + a.offset, a.low, a.high);
    }
    double operator()(layer::Multiply const& /*multiply*/) const { return own() * inputs[1]->at(channel)[y][x]; }
    double operator()(layer::GlobalMean const& /*mean*/) const
    {
        return std::reduce(plane().flat().begin(), plane().flat().end()) / static_cast<double>(plane().flat().size());
    }
    double operator()(layer::Sigmoid const& /*sigmoid*/) const { return 1 / (1 + std::exp(-own())); }
    double operator()(layer::Add const& /*add*/) const { return own() + inputs[1]->at(channel)[y][x]; }
    double operator()(layer::Affine const& affine) const
    {
        return affine.scale[channel] * own() + affine.shift[channel];
    }
    double operator()(layer::ImageNorm const& norm) const { return (*this)(norm.learnt); } // see `standardised`

    double operator()(layer::Convolution const& c) const
    {
        double sum = c.bias[channel];
        for (int in = 0; in < c.in_channels; ++in) {
            for (int dy = 0; dy < c.kernel.height; ++dy) {
                for (int dx = 0; dx < c.kernel.width; ++dx) {
                    sum += c.weights[c.weight_index(channel, dy, dx, in)] *
                           pixel_or_zero((*inputs[0])[c.is_depthwise ? channel : in],
                                         y * c.stride.height + dy - c.padding.height,
                                         x * c.stride.width + dx - c.padding.width);
                }
            }
        }
        return sum;
    }

    double operator()(layer::Resample const& resample) const
    {
        Matrix<double> const& source = plane();
        if (resample.kind == Resampling::max_pool) {
            return std::max({source[2 * y][2 * x], source[2 * y][2 * x + 1], source[2 * y + 1][2 * x],
                             source[2 * y + 1][2 * x + 1]});
        }
        int const row = y * source.rows() / extent.height;
        int const column = x * source.columns() / extent.width;
        if (resample.kind == Resampling::nearest) {
            return source[row][column];
        }
        bool const corners = resample.kind == Resampling::bilinear_corners;
        double sum = 0;
        for (int from_y = row - 2; from_y <= row + 2; ++from_y) {
            for (int from_x = column - 2; from_x <= column + 2; ++from_x) {
                sum += pixel_or_zero(source, from_y, from_x) * tent(from_y, source.rows(), y, extent.height, corners) *
                       tent(from_x, source.columns(), x, extent.width, corners);
            }
        }
        return sum;
    }

    double operator()(layer::PadToMatch const& /*pad*/) const
    {
        auto const before = [](int excess) { return static_cast<int>(std::floor(excess / 2.0)); };
        return pixel_or_zero(plane(), y - before(extent.height - plane().rows()),
                             x - before(extent.width - plane().columns()));
    }

    double operator()(layer::Join const& /*join*/) const
    {
        std::size_t part = 0;
        auto index = static_cast<std::size_t>(channel);
        for (; index >= inputs[part]->size(); ++part) {
            index -= inputs[part]->size();
        }
        return (*inputs[part])[index][y][x];
    }

    double operator()(layer::DepthToSpace const& depth) const
    {
        int const block = depth.block;
        int const source = depth.by_columns ? x % block * block + y % block : y % block * block + x % block;
        return (*inputs[0])[source][y / block][x / block];
    }
};

Planes standardised(Planes planes, double epsilon)
{
    for (Matrix<double>& plane : planes) {
        auto const count = static_cast<double>(plane.flat().size());
        double const mean = std::reduce(plane.flat().begin(), plane.flat().end()) / count;
        double variance = 0;
        for (double const value : plane.flat()) {
            variance += square(value - mean) / count;
        }
        for (double& value : plane.flat()) {
            value = (value - mean) / std::sqrt(variance + epsilon);
        }
    }
    return planes;
}

} // namespace

Matrix<double> evaluate_slowly(Graph const& graph, Planes const& input)
{
    std::vector<Extent> const extents = graph.extents({input[0].rows(), input[0].columns()}).value();
    std::vector<Planes> results = {input};
    for (std::size_t index = 1; index < graph.nodes().size(); ++index) {
        Node const& node = graph.nodes()[index];
        std::vector<Planes const*> inputs;
        inputs.reserve(node.inputs.size());
        for (int const earlier : node.inputs) {
            inputs.push_back(&results[earlier]);
        }
        Planes standard;
        if (auto const* const norm = std::get_if<layer::ImageNorm>(&node.layer)) {
            standard = standardised(*inputs[0], norm->epsilon);
            inputs[0] = &standard;
        }
        Extent const extent = extents[index];
        Planes result(node.channels, Matrix<double>(extent.height, extent.width));
        for (int channel = 0; channel < node.channels; ++channel) {
            for (int y = 0; y < extent.height; ++y) {
                for (int x = 0; x < extent.width; ++x) {
                    result[channel][y][x] = std::visit(Pixel{inputs, extent, channel, y, x}, node.layer);
                }
            }
        }
        results.push_back(std::move(result));
    }
    return results.back().front();
}

} // namespace wirespeed::test
