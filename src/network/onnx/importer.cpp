#include "network/onnx/importer.hpp"

#include "core/check.hpp"
#include "network/onnx/attributes.hpp"
#include "network/onnx/folding.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <set>
#include <utility>

namespace wirespeed::onnx_file {
namespace {

/// A file works out paddings and sizes from its images' shapes. To recognise what it means, that is done for several
/// sizes of input at once. The first probe has the size that the file declares. No pooling drops a line of the second.
constexpr int probe_count = 24;
constexpr int even_probe = 1;

/// A small tensor at each probe; or just one, if it is the same at all.
using Probed = std::vector<Tensor>;

Tensor const& at_probe(Probed const& tensors, int probe)
{
    return tensors[probe % tensors.size()];
}

/// Turns a file's nodes into a graph's, in order.
class Importer {
  public:
    Importer(onnx::GraphProto const& graph, ImageInput const& input, std::filesystem::path folder)
        : source_(graph), folder_(std::move(folder)), graph_(input.channels), has_fixed_size_(input.size.area() > 0)
    {
        extents_.push_back(
            {{input.size.height > 0 ? input.size.height : 1024, input.size.width > 0 ? input.size.width : 2048}});
        for (int probe = 0; probe < probe_count - 1; ++probe) {
            extents_.push_back({{1024 + 11 * probe, 2048 + 37 * probe}});
        }
        images_[input.name] = 0;
        for (onnx::TensorProto const& tensor : graph.initializer()) {
            constants_[tensor.name()] = &tensor;
        }
    }

    Graph run()
    {
        for (onnx::NodeProto const& node : source_.node()) {
            node_ = &node;
            in_context(fmt::format("{} \"{}\"", node.op_type(), node.name()), [&] { import_node(); });
        }
        require(images_.contains(source_.output(0).name()), "an output that is not an image");
        Graph graph = graph_.ending_at(images_.at(source_.output(0).name()));
        graph.fitting_extent({1, 1});
        return graph;
    }

  private:
    void import_node()
    {
        using Import = int (Importer::*)(Attributes&);
        static std::map<std::string, Import> const operators = {
            {"Add", &Importer::arithmetic},
            {"BatchNormalization", &Importer::batch_norm},
            {"Clip", &Importer::clip},
            {"Concat", &Importer::join},
            {"Conv", &Importer::convolve},
            {"DepthToSpace", &Importer::spread},
            {"Div", &Importer::arithmetic},
            {"GlobalAveragePool", &Importer::average},
            {"HardSigmoid", &Importer::hard_sigmoid},
            {"HardSwish", &Importer::activate},
            {"InstanceNormalization", &Importer::image_norm},
            {"MaxPool", &Importer::pool},
            {"Mul", &Importer::arithmetic},
            {"Pad", &Importer::pad},
            {"ReduceMean", &Importer::average},
            {"Relu", &Importer::activate},
            {"Resize", &Importer::resize},
            {"Sigmoid", &Importer::sigmoid},
            {"Sub", &Importer::arithmetic},
        };
        std::string const& type = node_->op_type();
        require((node_->domain().empty() || node_->domain() == "ai.onnx") && node_->output_size() > 0, "this operator");
        Attributes attributes(*node_);
        if (type == "Constant") {
            take_constant(attributes);
        } else if (type == "Identity" && constants_.contains(input(0))) {
            constants_[node_->output(0)] = constants_.at(input(0));
        } else if (std::ranges::none_of(node_->input(),
                                        [&](std::string const& name) { return images_.contains(name); })) {
            folded_[node_->output(0)] = fold_node(attributes);
        } else if (type == "Identity") {
            images_[node_->output(0)] = image(0);
        } else if (type == "Shape") {
            folded_[node_->output(0)] = shape_of(image(0), attributes);
        } else {
            require(operators.contains(type), "this operator");
            images_[node_->output(0)] = (this->*operators.at(type))(attributes);
        }
        attributes.refuse_unread();
    }

    void take_constant(Attributes& attributes)
    {
        if (auto const* const value = attributes.take("value")) {
            constants_[node_->output(0)] = &value->t();
        } else if (auto const* const list = attributes.take("value_ints")) {
            folded_[node_->output(0)] = {{{list->ints_size()}, {list->ints().begin(), list->ints().end()}, true}};
        } else {
            auto const* const number = attributes.take("value_int");
            require(number != nullptr, "this kind of constant");
            folded_[node_->output(0)] = {{{}, {static_cast<float>(number->i())}, true}};
        }
    }

    Probed fold_node(Attributes& attributes) const
    {
        std::vector<Probed> inputs;
        std::size_t count = 1;
        for (int position = 0; position < node_->input_size(); ++position) {
            count = std::max(count, inputs.emplace_back(probed(position)).size());
        }
        Probed results;
        for (int probe = 0; std::cmp_less(probe, count); ++probe) {
            Operands operands;
            for (int position = 0; position < node_->input_size(); ++position) {
                operands.push_back(input(position).empty() ? std::nullopt
                                                           : std::optional(at_probe(inputs[position], probe)));
            }
            attributes = Attributes(*node_);
            results.push_back(fold(node_->op_type(), operands, attributes));
        }
        results.resize(std::ranges::count(results, results.front()) == std::ssize(results) ? 1 : results.size());
        return results;
    }

    Probed shape_of(int node, Attributes& attributes) const
    {
        auto const place = [](int axis) { return std::clamp(axis < 0 ? axis + 4 : axis, 0, 4); };
        int const first = place(attributes.integer("start", 0));
        int const end = std::max(place(attributes.integer("end", 4)), first);
        Probed shapes;
        for (std::vector<Extent> const& extents : extents_) {
            std::array const axes = {1, graph_.nodes()[node].channels, extents[node].height, extents[node].width};
            shapes.push_back({{end - first}, {axes.begin() + first, axes.begin() + end}, true});
        }
        return shapes;
    }

    std::string input(int position) const { return position < node_->input_size() ? node_->input(position) : ""; }

    int image(int position) const
    {
        require(images_.contains(input(position)),
                fmt::format("\"{}\", which is not an image, as an input", input(position)));
        return images_.at(input(position));
    }

    /// An empty tensor if the input is left out.
    Probed probed(int position) const
    {
        if (input(position).empty() || folded_.contains(input(position))) {
            return input(position).empty() ? Probed(1) : folded_.at(input(position));
        }
        require(constants_.contains(input(position)),
                fmt::format("\"{}\", which is not a constant, as an input", input(position)));
        return {decode(*constants_.at(input(position)), folder_)};
    }

    Tensor constant(int position) const
    {
        Probed tensors = probed(position);
        require(tensors.size() == 1,
                fmt::format("\"{}\", which depends on the image's size, as an input", input(position)));
        return std::move(tensors.front());
    }

    int add(Layer layer, std::vector<int> inputs)
    {
        bool const is_global = std::holds_alternative<layer::GlobalMean>(layer) ||
                               std::ranges::all_of(inputs, [&](int given) { return globals_.contains(given); });
        int const node = graph_.add(std::move(layer), std::move(inputs));
        if (is_global) {
            globals_.insert(node);
        }
        for (std::vector<Extent>& extents : extents_) {
            extents.push_back(result_extent(graph_.nodes()[node], extents));
        }
        return node;
    }

    /// The earliest image that has the size `wanted(probe)` at each of these probes, but for any that this node's
    /// input does not fit.
    int image_of_size(std::function<Extent(int probe)> const& wanted, int first_probe, int end_probe) const
    {
        for (int node = 0; node < std::ssize(graph_.nodes()); ++node) {
            int matches = 0;
            int fitting = 0;
            for (int probe = first_probe; probe < end_probe; ++probe) {
                if (extents_[probe][image(0)].area() > 0) {
                    ++fitting;
                    matches += extents_[probe][node] == wanted(probe) ? 1 : 0;
                }
            }
            if (fitting > 0 && matches == fitting) {
                return node;
            }
        }
        refuse("a size that no earlier image has is not supported");
    }

    int sigmoid(Attributes& /*attributes*/) { return add(layer::Sigmoid(), {image(0)}); }

    int activate(Attributes& /*attributes*/)
    {
        return add(node_->op_type() == "Relu" ? Activation::relu() : Activation::hard_swish(), {image(0)});
    }

    int hard_sigmoid(Attributes& attributes)
    {
        return add(Activation{0, 1, attributes.real("alpha", 0.2F), attributes.real("beta", 0.5F)}, {image(0)});
    }

    int clip(Attributes& /*attributes*/)
    {
        auto const limit = [&](int position, float otherwise) {
            return constant(position).values.empty() ? otherwise : constant(position).values.front();
        };
        return add(Activation{limit(1, -Activation::endless), limit(2, Activation::endless)}, {image(0)});
    }

    int average(Attributes& attributes)
    {
        if (node_->op_type() == "ReduceMean") {
            std::vector<float> const listed = constant(1).values;
            std::set<int> axes;
            for (int const axis : attributes.integers("axes", std::vector<int>(listed.begin(), listed.end()))) {
                axes.insert(axis < 0 ? axis + 4 : axis);
            }
            attributes.take("noop_with_empty_axes");
            require(axes == std::set{2, 3} && attributes.integer("keepdims", 1) == 1,
                    "a mean other than over the two image axes, which it keeps,");
        }
        return add(layer::GlobalMean(), {image(0)});
    }

    int arithmetic(Attributes& /*attributes*/)
    {
        std::string const& type = node_->op_type();
        bool const commutes = type == "Add" || type == "Mul";
        if (!commutes || !images_.contains(input(0)) || !images_.contains(input(1))) {
            int const position = commutes && !images_.contains(input(0)) ? 1 : 0;
            return with_constant(image(position), constant(1 - position));
        }
        std::vector pair = {image(0), image(1)};
        if (globals_.contains(pair[0])) {
            std::swap(pair[0], pair[1]);
        }
        if (globals_.contains(pair[1]) && !globals_.contains(pair[0])) {
            pair[1] = add(layer::Resample{Resampling::nearest}, {pair[1], pair[0]});
        }
        return add(type == "Add" ? Layer(layer::Add()) : layer::Multiply(), pair);
    }

    int with_constant(int given, Tensor const& operand)
    {
        auto const channels = static_cast<std::size_t>(graph_.nodes()[given].channels);
        std::size_t const count = operand.values.size();
        require(count == 1 || (count == channels && operand.shape.size() >= 3 &&
                               operand.shape.end()[-3] == std::ssize(operand.values)),
                "a constant that is not one number, or one for each channel,");
        std::string const& type = node_->op_type();
        layer::Affine affine{std::vector(channels, 1.F), std::vector(channels, 0.F)};
        for (std::size_t channel = 0; channel < channels; ++channel) {
            float const value = operand.values[channel % count];
            if (type == "Mul" || type == "Div") {
                affine.scale[channel] = type == "Mul" ? value : 1 / value;
            } else {
                affine.shift[channel] = type == "Add" ? value : -value;
            }
        }
        return add(std::move(affine), {given});
    }

    int join(Attributes& attributes)
    {
        require((attributes.integer("axis", 0) + 4) % 4 == 1, "joining along an axis other than the channels");
        std::vector<int> parts = {image(0)};
        for (int position = 1; position < node_->input_size(); ++position) {
            parts.push_back(image(position));
        }
        return add(layer::Join(), parts);
    }

    static Extent padding(Attributes& attributes)
    {
        std::string const automatic = attributes.text("auto_pad", "NOTSET");
        require(automatic == "NOTSET" || automatic == "VALID", "auto_pad " + automatic);
        require(attributes.pair("dilations", {1, 1}) == Extent{1, 1}, "dilation");
        std::vector<int> const pads = attributes.integers("pads", {0, 0, 0, 0});
        require(pads.size() == 4 && pads[0] == pads[2] && pads[1] == pads[3], "padding that differs between two sides");
        return {pads[0], pads[1]};
    }

    int convolve(Attributes& attributes)
    {
        Tensor const weight = constant(1);

        attributes.take("kernel_shape");
        layer::Convolution convolution =
            layer::Convolution::from_planar(weight.shape, weight.values, constant(2).values);
        int const groups = attributes.integer("group", 1);
        convolution.is_depthwise = groups > 1;
        require(groups == 1 || (groups == convolution.out_channels && convolution.in_channels == 1),
                "a convolution in groups of more than one channel");
        convolution.stride = attributes.pair("strides", {1, 1});
        convolution.padding = padding(attributes);
        return add(std::move(convolution), {image(0)});
    }

    int image_norm(Attributes& attributes)
    {
        return add(layer::ImageNorm{{constant(1).values, constant(2).values}, attributes.real("epsilon", 1e-5F)},
                   {image(0)});
    }

    int batch_norm(Attributes& attributes)
    {
        attributes.take("momentum");
        if (attributes.integer("training_mode", 0) != 0 || node_->output_size() > 1) {
            return image_norm(attributes);
        }
        return add(layer::Affine::normalising({constant(1).values, constant(2).values}, constant(3).values,
                                              constant(4).values, attributes.real("epsilon", 1e-5F)),
                   {image(0)});
    }

    int pool(Attributes& attributes)
    {
        attributes.take("storage_order"); // of the indices, which nothing here can read
        require(attributes.pair("kernel_shape", {}) == Extent{2, 2} &&
                    attributes.pair("strides", {1, 1}) == Extent{2, 2} && padding(attributes) == Extent() &&
                    attributes.integer("ceil_mode", 0) == 0,
                "pooling other than 2 x 2, with stride 2 and rounding down,");
        return add(layer::Resample{Resampling::max_pool}, {image(0)});
    }

    int spread(Attributes& attributes)
    {
        attributes.take("mode"); // both are the same for one channel
        return add(layer::DepthToSpace{attributes.integer("blocksize", 0)}, {image(0)});
    }

    static Resampling resampling(Attributes& attributes, bool doubles)
    {
        for (char const* const unused : {"cubic_coeff_a", "exclude_outside", "extrapolation_value", "antialias"}) {
            attributes.take(unused); // these do not act when enlarging linearly
        }
        require(attributes.text("keep_aspect_ratio_policy", "stretch") == "stretch", "keeping the aspect ratio");
        std::string const mode = attributes.text("mode", "nearest");
        std::string const grid = attributes.text("coordinate_transformation_mode", "half_pixel");
        std::string const rounding = attributes.text("nearest_mode", "round_prefer_floor");
        bool const centred = grid == "half_pixel" || grid == "pytorch_half_pixel";
        if (mode == "linear" && (centred || grid == "align_corners")) {
            return centred ? Resampling::bilinear : Resampling::bilinear_corners;
        }
        bool const repeats_pixels = doubles && (centred ? rounding.starts_with("round")
                                                        : grid == "asymmetric" && rounding == "round_prefer_floor");
        require(mode == "nearest" && (repeats_pixels || (grid == "asymmetric" && rounding == "floor")),
                fmt::format("the mode {} with {} and {}", mode, grid, rounding));
        return Resampling::nearest;
    }

    int resize(Attributes& attributes)
    {
        if (std::vector<float> const scales = constant(2).values; !scales.empty()) {
            require(scales == std::vector<float>{1, 1, 2, 2}, "a scale factor other than 2");
            return add(layer::Resample{resampling(attributes, true)}, {image(0)});
        }
        Probed const sizes = probed(3);
        auto const wanted = [&](int probe) {
            std::vector<int> const size = at_probe(sizes, probe).whole_numbers();
            require(size.size() == 4, "enlarging without four scales or sizes");
            return Extent{size[2], size[3]};
        };
        int const probes = static_cast<int>(sizes.size());
        require(probes > 1 || has_fixed_size_, "enlarging an image of any size to a fixed one");
        bool doubles = true;
        for (int probe = 0; probe < probes; ++probe) {
            Extent const given = extents_[probe][image(0)];
            doubles = doubles && (given.area() == 0 || wanted(probe) == Extent{2 * given.height, 2 * given.width});
        }
        Extent const given = extents_[0][image(0)];
        require(probes > 1 || (wanted(0).height >= given.height && wanted(0).width >= given.width), "shrinking");
        bool const matches = !doubles || (probes == 1 && std::ranges::count(extents_[0], wanted(0)) > 0);
        return add(layer::Resample{resampling(attributes, doubles)},
                   matches ? std::vector{image(0), image_of_size(wanted, 0, probes)} : std::vector{image(0)});
    }

    /// The lines that it adds to each axis.
    /// \param pads  before each axis, then after each
    static Extent added_by(std::vector<int> const& pads)
    {
        require(pads.size() == 8 && pads[0] == 0 && pads[1] == 0 && pads[4] == 0 && pads[5] == 0,
                "padding of other than the two image axes");
        auto const is_centred = [&](int axis) {
            return pads[axis + 4] == pads[axis] || pads[axis + 4] == pads[axis] + 1;
        };
        require(is_centred(2) && is_centred(3), "padding that is not centred, with an odd line last,");
        return {pads[2] + pads[6], pads[3] + pads[7]};
    }

    int pad(Attributes& attributes)
    {
        Probed const pads = probed(1);
        require(attributes.text("mode", "constant") == "constant" &&
                    std::ranges::count(constant(2).values, 0.F) == std::ssize(constant(2).values),
                "padding with other than zeros");
        require(input(3).empty(), "padding of named axes");
        auto const unpadded = [&](int probe) { return extents_[probe][image(0)]; };
        auto const added = [&](int probe) { return added_by(at_probe(pads, probe).whole_numbers()); };
        auto const padded = [&](int probe) {
            return Extent{unpadded(probe).height + added(probe).height, unpadded(probe).width + added(probe).width};
        };
        if (pads.size() > 1 || has_fixed_size_) {
            return add(layer::PadToMatch(), {image(0), image_of_size(padded, 0, static_cast<int>(pads.size()))});
        }
        // Tracing has frozen it at one size, where it makes up for a line that pooling dropped.
        require(std::max(added(0).height, added(0).width) <= 1, "a fixed padding of more than a line");
        return added(0) == Extent()
                   ? image(0)
                   : add(layer::PadToMatch(), {image(0), image_of_size(unpadded, even_probe, even_probe + 1)});
    }

    onnx::GraphProto const& source_;
    std::filesystem::path folder_;
    onnx::NodeProto const* node_ = nullptr;
    Graph graph_;
    bool has_fixed_size_;
    std::vector<std::vector<Extent>> extents_; ///< [probe][node]
    std::map<std::string, int> images_;
    std::set<int> globals_; ///< nodes of one pixel that stands for the whole image
    std::map<std::string, Probed> folded_;
    std::map<std::string, onnx::TensorProto const*> constants_;
};

} // namespace

Graph import_graph(onnx::ModelProto const& model, ImageInput const& input, std::filesystem::path const& folder)
{
    for (auto const& operators : model.opset_import()) {
        require(!operators.domain().empty() || operators.version() >= 11, "an operator set older than 11");
    }
    return Importer(model.graph(), input, folder).run();
}

} // namespace wirespeed::onnx_file
