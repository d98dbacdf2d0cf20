#include "network/program.hpp"

#include "core/arithmetic.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace wirespeed {
namespace {

using Source = Program::Source;
using Step = Program::Step;

/// A node's result, which need not exist in memory: the join of some sources.
struct View {
    std::vector<Source> sources;
    std::vector<int> positions; ///< of its channels among the sources' channels, which may include padding

    bool has_gaps() const { return positions.back() + 1 != std::ssize(positions); }
};

layer::Affine padded(layer::Affine affine, int channels)
{
    affine.scale.resize(channels);
    affine.shift.resize(channels);
    return affine;
}

layer::Convolution identity_convolution(int channels)
{
    layer::Convolution identity{.in_channels = channels, .out_channels = channels, .kernel = {1, 1}};
    identity.weights.resize(static_cast<std::size_t>(channels) * channels);
    identity.bias.resize(channels);
    for (int channel = 0; channel < channels; ++channel) {
        identity.weights[identity.weight_index(channel, 0, 0, channel)] = 1;
    }
    return identity;
}

void fold(layer::Affine const& affine, layer::Convolution& convolution)
{
    std::size_t const per_output = convolution.weights.size() / convolution.out_channels;
    for (std::size_t out = 0; out < affine.scale.size(); ++out) {
        for (float& weight : std::span(convolution.weights).subspan(out * per_output, per_output)) {
            weight *= affine.scale[out];
        }
        convolution.bias[out] = convolution.bias[out] * affine.scale[out] + affine.shift[out];
    }
}

class Lowering {
  public:
    Lowering(Graph const& graph, LoweringOptions options)
        : nodes_(graph.nodes()), options_(std::move(options)), readers_(nodes_.size()), producers_(nodes_.size(), -1)
    {
        for (Node const& node : nodes_) {
            for (int const source : node.sources()) {
                ++readers_[source];
            }
        }
        for (node_ = 0; node_ < std::ssize(nodes_); ++node_) {
            views_.push_back(std::visit([this](auto const& layer) { return lower(layer); }, nodes_[node_].layer));
        }
    }

    Program program() && { return std::move(program_); }

  private:
    int input(int position = 0) const { return nodes_[node_].inputs[position]; }

    View lower(layer::Input const& /*input*/) { return new_tensor(node_, padded_channels(nodes_[node_].channels)); }

    View lower(layer::Convolution const& convolution)
    {
        if (convolution.is_depthwise) {
            View const view = single(input());
            layer::Convolution wide = convolution;
            wide.out_channels = width(view);
            wide.weights.resize(wide.kernel.area() * wide.out_channels);
            wide.bias.resize(wide.out_channels);
            return emit({view.sources, std::move(wide)}, node_, width(view));
        }
        View const& given = views_[input()];
        Gathering const gathers = options_.gathers(convolution, width(given), static_cast<int>(given.sources.size()));
        return convolve(convolution, gathers == Gathering::all ? given : stored(input()), node_);
    }

    View lower(layer::Affine const& affine)
    {
        Step* const step = open_step(input());
        if (step != nullptr && !step->addend && std::holds_alternative<layer::Convolution>(step->operation)) {
            fold(affine, std::get<layer::Convolution>(step->operation));
            return absorbed(input());
        }
        View const view = without_gaps(input());
        return emit({view.sources, padded(affine, width(view))}, node_, width(view));
    }

    View lower(layer::ImageNorm const& norm)
    {
        View const view = stored(input());
        return emit({view.sources, layer::ImageNorm{padded(norm.learnt, width(view)), norm.epsilon}}, node_,
                    width(view));
    }

    View lower(layer::GlobalMean const& mean)
    {
        View const view = stored(input());
        return emit({view.sources, mean}, node_, width(view));
    }

    View lower(Activation const& activation)
    {
        View view = open_step(input()) != nullptr ? absorbed(input()) : copy(without_gaps(input()), node_);
        program_.steps[producers_[node_]].activation = activation;
        return view;
    }

    View lower(layer::Multiply const& /*multiply*/)
    {
        Source const factor = single(input(1)).sources.front();
        View view = copy(without_gaps(input(0)), node_);
        program_.steps.back().addend = factor;
        program_.steps.back().multiplies = true;
        return view;
    }

    View lower(layer::Add const& /*add*/)
    {
        // The step that runs later can take in the other's result, which is ready by then.
        auto const [earlier, later] =
            std::ranges::minmax({input(0), input(1)}, {}, [&](int node) { return views_[node].sources.back().tensor; });
        bool const can_gather =
            views_[earlier].sources.size() == 1 && can_add(open_step(later), views_[earlier].sources.front());
        Source const addend = (can_gather ? views_[earlier] : stored(earlier)).sources.front();
        Step const* const step = open_step(later);
        bool const folds = step != nullptr && !step->addend && step->output > addend.tensor;
        View view = folds ? absorbed(later) : copy(without_gaps(later), node_);
        program_.steps[producers_[node_]].addend = addend;
        return view;
    }

    View lower(layer::Resample const& resample)
    {
        View view = std::ranges::all_of(views_[input()].sources, [&](Source const& s) { return program_.is_plain(s); })
                        ? views_[input()]
                        : stored(input());
        for (Source& source : view.sources) {
            source = {source.tensor, resample.kind, node_, node_};
        }
        return view;
    }

    View lower(layer::PadToMatch const& /*pad*/)
    {
        auto const is_unpadded = [](Source const& source) { return source.placed_node == source.resampled_node; };
        View view = std::ranges::all_of(views_[input()].sources, is_unpadded) ? views_[input()] : stored(input());
        for (Source& source : view.sources) {
            source.placed_node = node_;
        }
        return view;
    }

    View lower(layer::Join const& /*join*/)
    {
        View joined;
        for (int const part : nodes_[node_].inputs) {
            for (int const position : views_[part].positions) {
                joined.positions.push_back(width(joined) + position);
            }
            std::ranges::copy(views_[part].sources, std::back_inserter(joined.sources));
        }
        return joined;
    }

    View lower(layer::DepthToSpace const& spread)
    {
        program_.spread = spread;
        return stored(input());
    }

    View lower(layer::Sigmoid const& /*sigmoid*/)
    {
        program_.logits = stored(input()).sources.front().tensor;
        return {};
    }

    int padded_channels(int channels) const { return round_up(channels, options_.channel_multiple); }

    int width(View const& view) const
    {
        int channels = 0;
        for (Source const& source : view.sources) {
            channels += program_.tensors[source.tensor].channels;
        }
        return channels;
    }

    View new_tensor(int node, int channels)
    {
        View view{{{static_cast<int>(program_.tensors.size()), Resampling::none, node, node}}};
        program_.tensors.push_back({node, channels});
        for (int channel = 0; channel < nodes_[node].channels; ++channel) {
            view.positions.push_back(channel);
        }
        return view;
    }

    View emit(Step step, int node, int channels)
    {
        step.output = static_cast<int>(program_.tensors.size());
        producers_[node] = static_cast<int>(program_.steps.size());
        program_.steps.push_back(std::move(step));
        return new_tensor(node, channels);
    }

    View copy(View const& view, int node)
    {
        int const channels = width(view);
        return emit({view.sources, padded({std::vector(channels, 1.F), {}}, channels)}, node, channels);
    }

    View convolve(layer::Convolution const& plain, View const& view, int node)
    {
        layer::Convolution wide = plain;
        wide.in_channels = width(view);
        wide.out_channels = padded_channels(plain.out_channels);
        wide.bias.resize(wide.out_channels);
        wide.weights.assign(wide.kernel.area() * wide.in_channels * wide.out_channels, 0);
        for (std::size_t index = 0; index < plain.weights.size(); ++index) {
            wide.weights[index / plain.in_channels * wide.in_channels + view.positions[index % plain.in_channels]] =
                plain.weights[index];
        }
        int const channels = wide.out_channels;
        return emit({view.sources, std::move(wide)}, node, channels);
    }

    /// The step that made `node`, if the current node is its only reader and may therefore extend that step.
    Step* open_step(int node)
    {
        bool const is_open = producers_[node] >= 0 && readers_[node] == 1 &&
                             program_.steps[producers_[node]].activation == Activation() &&
                             !std::holds_alternative<layer::GlobalMean>(program_.steps[producers_[node]].operation);
        return is_open ? &program_.steps[producers_[node]] : nullptr;
    }

    bool can_add(Step const* step, Source const& addend) const
    {
        auto const* const convolution = step != nullptr ? std::get_if<layer::Convolution>(&step->operation) : nullptr;
        bool const copies_pixels = addend.resampling == Resampling::none || addend.resampling == Resampling::nearest;
        return convolution == nullptr || convolution->is_depthwise ||
               (copies_pixels && options_.gathers(*convolution, convolution->in_channels,
                                                  static_cast<int>(step->sources.size())) != Gathering::nothing);
    }

    View absorbed(int node)
    {
        producers_[node_] = producers_[node];
        return views_[node];
    }

    View single(int node) { return views_[node].sources.size() == 1 ? views_[node] : stored(node); }

    View without_gaps(int node) { return views_[node].has_gaps() ? stored(node) : views_[node]; }

    /// `node` as one tensor, with any padding after its channels.
    View stored(int node)
    {
        View& view = views_[node];
        if (view.sources.size() > 1 || !program_.is_plain(view.sources.front())) {
            View copied = copy(view, node);
            copied.positions = view.positions;
            view = view.has_gaps() ? convolve(identity_convolution(nodes_[node].channels), copied, node) : copied;
        }
        return view;
    }

    std::vector<Node> const& nodes_;
    LoweringOptions options_;
    std::vector<int> readers_;   ///< how many nodes read each node
    std::vector<int> producers_; ///< the step whose output is each node, or -1
    std::vector<View> views_;
    int node_ = 0;
    Program program_;
};

} // namespace

bool Program::is_plain(Source const& source) const
{
    return source.resampling == Resampling::none && source.placed_node == tensors[source.tensor].node;
}

Program lower(Graph const& graph, LoweringOptions const& options)
{
    return Lowering(graph, options).program();
}

} // namespace wirespeed
