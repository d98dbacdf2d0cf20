#include "network/onnx/translation.hpp"

#include "core/check.hpp"
#include "network/onnx/folding.hpp"
#include "network/onnx/operators.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace wirespeed::onnx_file {

Translation::Translation(onnx::GraphProto const& graph, ImageInput const& input, std::filesystem::path folder)
    : folder_(std::move(folder)), graph_(input.channels), has_fixed_size_(input.size.area() > 0)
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

void Translation::translate(onnx::NodeProto const& node)
{
    node_ = &node;
    std::string const& type = node_->op_type();
    require((node_->domain().empty() || node_->domain() == "ai.onnx") && node_->output_size() > 0, "this operator");
    Attributes attributes(*node_);
    if (type == "Constant") {
        take_constant(attributes);
    } else if (type == "Identity" && constants_.contains(input(0))) {
        constants_[node_->output(0)] = constants_.at(input(0));
    } else if (std::ranges::none_of(node_->input(), [&](std::string const& name) { return images_.contains(name); })) {
        folded_[node_->output(0)] = fold_node(attributes);
    } else if (type == "Identity") {
        images_[node_->output(0)] = image(0);
    } else if (type == "Shape") {
        folded_[node_->output(0)] = shape_of(image(0), attributes);
    } else {
        images_[node_->output(0)] = add_operator(*this, attributes);
    }
    attributes.refuse_unread();
}

Graph Translation::ending_at(std::string const& output) const
{
    require(images_.contains(output), "an output that is not an image");
    return graph_.ending_at(images_.at(output));
}

void Translation::take_constant(Attributes& attributes)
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

Probed Translation::fold_node(Attributes& attributes) const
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

Probed Translation::shape_of(int node, Attributes& attributes) const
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

int Translation::image(int position) const
{
    require(is_image(position), fmt::format("\"{}\", which is not an image, as an input", input(position)));
    return images_.at(input(position));
}

Probed Translation::probed(int position) const
{
    if (input(position).empty() || folded_.contains(input(position))) {
        return input(position).empty() ? Probed(1) : folded_.at(input(position));
    }
    require(constants_.contains(input(position)),
            fmt::format("\"{}\", which is not a constant, as an input", input(position)));
    return {decode(*constants_.at(input(position)), folder_)};
}

Tensor Translation::constant(int position) const
{
    Probed tensors = probed(position);
    require(tensors.size() == 1,
            fmt::format("\"{}\", which depends on the image's size, as an input", input(position)));
    return std::move(tensors.front());
}

int Translation::add(Layer layer, std::vector<int> inputs)
{
    bool const makes_global = std::holds_alternative<layer::GlobalMean>(layer) ||
                              std::ranges::all_of(inputs, [&](int given) { return is_global(given); });
    int const node = graph_.add(std::move(layer), std::move(inputs));
    if (makes_global) {
        globals_.insert(node);
    }
    for (std::vector<Extent>& extents : extents_) {
        extents.push_back(result_extent(graph_.nodes()[node], extents));
    }
    return node;
}

int Translation::image_of_size(std::function<Extent(int probe)> const& wanted, int first_probe, int end_probe) const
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

} // namespace wirespeed::onnx_file
