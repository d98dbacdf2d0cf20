#include "network/onnx/reader.hpp"

#include "core/check.hpp"
#include "io/file.hpp"
#include "network/onnx/attributes.hpp"
#include "network/onnx/sizes.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace wirespeed::onnx_file {
namespace {

/// The one input that is not a weight.
onnx::ValueInfoProto const& image_input(onnx::GraphProto const& graph)
{
    onnx::ValueInfoProto const* image = nullptr;
    for (onnx::ValueInfoProto const& input : graph.input()) {
        if (std::ranges::count(graph.initializer(), input.name(), &onnx::TensorProto::name) > 0) {
            continue;
        }
        if (image != nullptr) {
            refuse("it has a second input, \"{}\", but the chain supplies one image", input.name());
        }
        image = &input;
    }
    if (image == nullptr || image->type().tensor_type().shape().dim_size() != 4 ||
        image->type().tensor_type().shape().dim(1).dim_value() < 1) {
        refuse("its input must be an image: [batch][channel][height][width], with a fixed number of channels");
    }
    return *image;
}

int declared_size(onnx::ValueInfoProto const& input, int axis)
{
    return static_cast<int>(
        std::clamp<std::int64_t>(input.type().tensor_type().shape().dim(axis).dim_value(), 0, 1 << 20));
}

/// Turns a file's nodes into a graph's, in order.
class Importer {
  public:
    Importer(onnx::GraphProto const& graph, std::filesystem::path folder)
        : source_(graph), folder_(std::move(folder)), graph_(declared_size(image_input(graph), 1)),
          extents_{{declared_size(image_input(graph), 2), declared_size(image_input(graph), 3)}}
    {
        images_[image_input(graph).name()] = 0;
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
        if (source_.output_size() != 1 || !images_.contains(source_.output(0).name())) {
            refuse("the network must have one output, which is an image");
        }
        return graph_.ending_at(images_.at(source_.output(0).name()));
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
            auto const* const value = attributes.take("value");
            require(value != nullptr, "a constant that is not a tensor");
            constants_[node_->output(0)] = &value->t();
        } else if (type == "Identity" && constants_.contains(input(0))) {
            constants_[node_->output(0)] = constants_.at(input(0));
        } else if (type == "Identity") {
            images_[node_->output(0)] = image(0);
        } else if (type == "Shape" || (rearranges(type) && !images_.contains(input(0)))) {
            std::vector<Sizes> inputs(node_->input_size());
            for (int position = 0; position < node_->input_size(); ++position) {
                inputs[position] = type == "Shape" ? Sizes{{0, image(0)}, {1, image(0)}, {2, image(0)}, {3, image(0)}}
                                                   : sizes(position);
            }
            sizes_[node_->output(0)] = rearranged(type, inputs, attributes);
        } else if (operators.contains(type)) {
            images_[node_->output(0)] = (this->*operators.at(type))(attributes);
        } else {
            refuse("this operator is not supported{}",
                   sizes_.contains(input(0)) || type == "ConstantOfShape"
                       ? "; export with a fixed image size and folded constants: the network still runs at any size"
                       : "");
        }
        attributes.refuse_unread();
    }

    std::string input(int position) const { return position < node_->input_size() ? node_->input(position) : ""; }

    int image(int position) const
    {
        require(images_.contains(input(position)),
                fmt::format("\"{}\", which is not an image, as an input", input(position)));
        return images_.at(input(position));
    }

    /// Empty if the input is left out.
    Tensor constant(int position) const
    {
        if (input(position).empty()) {
            return {};
        }
        require(constants_.contains(input(position)),
                fmt::format("\"{}\", which is not a constant, as an input", input(position)));
        return decode(*constants_.at(input(position)), folder_);
    }

    Sizes sizes(int position) const
    {
        if (sizes_.contains(input(position))) {
            return sizes_.at(input(position));
        }
        Sizes constants;
        for (float const value : constant(position).values) {
            require(value == std::trunc(value), "a size that is not a whole number");
            constants.push_back({static_cast<int>(std::clamp(value, -1e6F, 1e6F))});
        }
        return constants;
    }

    int add(Layer layer, std::vector<int> inputs)
    {
        bool const is_global = std::holds_alternative<layer::GlobalMean>(layer) ||
                               std::ranges::all_of(inputs, [&](int given) { return globals_.contains(given); });
        int const node = graph_.add(std::move(layer), std::move(inputs));
        if (is_global) {
            globals_.insert(node);
        }
        extents_.push_back(result_extent(graph_.nodes()[node], extents_));
        return node;
    }

    /// An earlier image of this size, when the input has the size that the file declares.
    int image_of_size(Extent size) const
    {
        auto const found = std::ranges::find(extents_, size);
        require(extents_[image(0)].area() > 0 && found != extents_.end(), "a fixed size that no earlier image has");
        return static_cast<int>(found - extents_.begin());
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
        if (!commutes || constants_.contains(input(0)) || constants_.contains(input(1))) {
            int const position = commutes && constants_.contains(input(0)) ? 1 : 0;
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
        Sizes const wanted = sizes(3);
        require(wanted.size() == 4, "enlarging without four scales or sizes");
        if (wanted[2].image || wanted[3].image) {
            require(wanted[2].image == wanted[3].image && wanted[2].value == 2 && wanted[3].value == 3,
                    "a size that is not one image's height and width");
            return add(layer::Resample{resampling(attributes, false)}, {image(0), wanted[2].image.value_or(0)});
        }
        Extent const size{wanted[2].value, wanted[3].value};
        Extent const given = extents_[image(0)];
        require(size.height >= given.height && size.width >= given.width, "shrinking");
        bool const doubles = size == Extent{2 * given.height, 2 * given.width};
        bool const matches = !doubles || std::ranges::count(extents_, size) > 0;
        return add(layer::Resample{resampling(attributes, doubles)},
                   matches ? std::vector{image(0), image_of_size(size)} : std::vector{image(0)});
    }

    int pad(Attributes& attributes)
    {
        std::vector<float> const pads = constant(1).values; // before each axis, then after each
        require(attributes.text("mode", "constant") == "constant" &&
                    std::ranges::count(constant(2).values, 0.F) == std::ssize(constant(2).values),
                "padding with other than zeros");
        require(input(3).empty() && pads.size() == 8 && pads[0] == 0 && pads[1] == 0 && pads[4] == 0 && pads[5] == 0,
                "padding of other than the two image axes");
        Extent size = extents_[image(0)];
        for (auto const& [axis, position] : {std::pair(&Extent::height, 2), {&Extent::width, 3}}) {
            float const excess = pads[position + 4] - pads[position];
            require(excess == 0 || excess == 1, "padding that is not centred, with an odd line last,");
            size.*axis += static_cast<int>(pads[position] + pads[position + 4]);
        }
        return std::ranges::count(pads, 0.F) == 8 && size.area() == 0
                   ? image(0)
                   : add(layer::PadToMatch(), {image(0), image_of_size(size)});
    }

    onnx::GraphProto const& source_;
    std::filesystem::path folder_;
    onnx::NodeProto const* node_ = nullptr;
    Graph graph_;
    std::vector<Extent> extents_; ///< of each node, for the declared input; empty if its size is left open
    std::map<std::string, int> images_;
    std::set<int> globals_; ///< nodes of one pixel that stands for the whole image
    std::map<std::string, Sizes> sizes_;
    std::map<std::string, onnx::TensorProto const*> constants_;
};

} // namespace

Content read(std::filesystem::path const& path)
{
    Buffer const bytes = read_file(path);
    onnx::ModelProto model;
    if (!model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || !model.has_graph()) {
        refuse("it is neither an ONNX nor a TorchScript file, or it is cut short");
    }
    for (auto const& operators : model.opset_import()) {
        require(!operators.domain().empty() || operators.version() >= 11, "an operator set older than 11");
    }
    Content content{Importer(model.graph(), path.parent_path()).run()};
    for (auto const& entry : model.metadata_props()) {
        if (entry.key() == "wirespeed") {
            content.conventions = entry.value();
        }
    }
    return content;
}

} // namespace wirespeed::onnx_file
