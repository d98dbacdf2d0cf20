#include "network/onnx/folding.hpp"

#include "core/check.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace wirespeed::onnx_file {
namespace {

using Dimensions = std::vector<std::int64_t>;

constexpr std::int64_t most_folded = 1 << 16; // values in a tensor

std::int64_t value_count(Dimensions const& shape)
{
    std::int64_t count = 1;
    for (std::int64_t const extent : shape) {
        require(extent >= 0 && extent <= most_folded && (count *= extent) <= most_folded,
                "arithmetic on so large a constant");
    }
    return count;
}

/// Counts from the end if it is negative.
std::size_t index_among(std::int64_t index, std::size_t count)
{
    auto const size = static_cast<std::int64_t>(count);
    require(index >= -size && index < size, "an index beyond a shape");
    return (index + size) % size;
}

class Folder {
  public:
    Folder(Operands const& inputs, Attributes& attributes) : inputs_(inputs), attributes_(attributes) {}

    Tensor fill()
    {
        auto const* const given = attributes_.take("value");
        Tensor const value = given != nullptr ? decode(given->t(), {}) : Tensor{{1}, {0}};
        require(value.values.size() == 1, "filling with other than one value");
        return {whole(0), std::vector(value_count(whole(0)), value.values[0]), value.is_integer};
    }

    Tensor shape()
    {
        return {{std::ssize(operand(0).shape)}, {operand(0).shape.begin(), operand(0).shape.end()}, true};
    }

    Tensor cast()
    {
        int const type = attributes_.integer("to", 0);
        bool const is_integer = type == onnx::TensorProto::INT64 || type == onnx::TensorProto::INT32;
        require(is_integer || type == onnx::TensorProto::FLOAT, "a cast to this type");
        Tensor result = operand(0);
        result.is_integer = is_integer;
        return result;
    }

    Tensor reshape()
    {
        Tensor result = operand(0);
        Dimensions shape = whole(1);
        bool const copies = attributes_.integer("allowzero", 0) == 0;
        for (std::size_t axis = 0; copies && axis < std::min(shape.size(), result.shape.size()); ++axis) {
            shape[axis] = shape[axis] == 0 ? result.shape[axis] : shape[axis];
        }
        if (auto const open = std::ranges::find(shape, -1); open != shape.end()) {
            *open = 1;
            *open = std::ssize(result.values) / std::max<std::int64_t>(value_count(shape), 1);
        }
        require(value_count(shape) == std::ssize(result.values), "a shape that does not fit the values");
        result.shape = std::move(shape);
        return result;
    }

    Tensor squeeze()
    {
        Tensor result = operand(0);
        Dimensions const given = axes(1);
        require(given.size() <= 1, "squeezing several axes by name");
        if (given.empty()) {
            std::erase(result.shape, 1);
        } else {
            result.shape.erase(result.shape.begin() + index_among(given[0], result.shape.size()));
        }
        require(value_count(result.shape) == std::ssize(result.values), "squeezing a long axis");
        return result;
    }

    Tensor unsqueeze()
    {
        Tensor result = operand(0);
        Dimensions places = axes(1);
        for (std::size_t const rank = result.shape.size() + places.size(); std::int64_t & place : places) {
            place = static_cast<std::int64_t>(index_among(place, rank));
        }
        std::ranges::sort(places);
        for (std::int64_t const place : places) {
            result.shape.insert(result.shape.begin() + std::min(place, std::ssize(result.shape)), 1);
        }
        return result;
    }

    Tensor join()
    {
        attributes_.take("axis");
        Tensor result{.is_integer = operand(0).is_integer};
        for (std::size_t position = 0; position < inputs_.size(); ++position) {
            require(operand(position).shape.size() == 1, "joining constants other than lists");
            std::ranges::copy(operand(position).values, std::back_inserter(result.values));
            result.shape = {value_count({std::ssize(result.values)})};
        }
        return result;
    }

    Tensor gather()
    {
        attributes_.take("axis");
        Tensor const& list = operand(0);
        require(list.shape.size() == 1, "picking from other than a list");
        Tensor result{operand(1).shape, {}, list.is_integer};
        for (std::int64_t const index : whole(1)) {
            result.values.push_back(list.values[index_among(index, list.values.size())]);
        }
        return result;
    }

    Tensor slice()
    {
        Tensor const& given = operand(0);
        auto const only = [&](std::size_t position, std::int64_t otherwise) {
            require(!has(position) || whole(position).size() == 1, "a slice of a constant along several axes");
            return has(position) ? whole(position)[0] : otherwise;
        };
        std::int64_t const step = only(4, 1);
        require(index_among(only(3, 0), given.shape.size()) == 0 && step != 0,
                "a slice of a constant along other than its first axis");
        std::int64_t const length = given.shape[0];
        auto const place = [&](std::int64_t index) {
            std::int64_t const back = step < 0 ? 1 : 0;
            return std::clamp(index < 0 ? index + length : index, -back, length - back);
        };
        Tensor result{given.shape, {}, given.is_integer};
        std::int64_t const stride = value_count({given.shape.begin() + 1, given.shape.end()});
        result.shape[0] = 0;
        for (std::int64_t at = place(only(1, 0)); at >= 0 && (place(only(2, 0)) - at) * step > 0; at += step) {
            std::copy_n(given.values.begin() + at * stride, stride, std::back_inserter(result.values));
            ++result.shape[0];
        }
        return result;
    }

    Tensor transpose()
    {
        Tensor const& given = operand(0);
        require(given.shape.size() == 2 && attributes_.pair("perm", {1, 0}) == Extent{1, 0},
                "turning a constant other than a matrix");
        Tensor result{{given.shape[1], given.shape[0]}, given.values, given.is_integer};
        for (std::int64_t index = 0; index < std::ssize(given.values); ++index) {
            result.values[index % given.shape[1] * given.shape[0] + index / given.shape[1]] = given.values[index];
        }
        return result;
    }

    /// Of tensors of one shape, or of which one is a single value. With one input, `rule` gets it twice.
    Tensor elementwise(std::function<float(float, float)> const& rule) const
    {
        Tensor const& left = operand(0);
        Tensor const& right = operand(inputs_.size() - 1);
        require(inputs_.size() <= 2 &&
                    (left.shape == right.shape || left.values.size() == 1 || right.values.size() == 1),
                "arithmetic on constants of different shapes");
        bool const is_left =
            left.values.size() != 1 || (right.values.size() == 1 && left.shape.size() > right.shape.size());
        Tensor result = is_left ? left : right;
        for (std::size_t index = 0; index < result.values.size(); ++index) {
            result.values[index] =
                rule(left.values[index % left.values.size()], right.values[index % right.values.size()]);
        }
        return result;
    }

  private:
    bool has(std::size_t position) const { return position < inputs_.size() && inputs_[position]; }

    Tensor const& operand(std::size_t position) const
    {
        require(has(position), "an operator that lacks an input");
        value_count(inputs_[position]->shape);
        return *inputs_[position];
    }

    Dimensions whole(std::size_t position) const
    {
        std::vector<int> const values = operand(position).whole_numbers();
        return {values.begin(), values.end()};
    }

    /// Older operator sets have them as an attribute.
    Dimensions axes(std::size_t position)
    {
        std::vector<int> const listed = attributes_.integers("axes", {});
        return has(position) ? whole(position) : Dimensions(listed.begin(), listed.end());
    }

    Operands const& inputs_;
    Attributes& attributes_;
};

} // namespace

Tensor fold(std::string const& type, Operands const& inputs, Attributes& attributes)
{
    static std::map<std::string, Tensor (Folder::*)()> const rearrangements = {
        {"Cast", &Folder::cast},          {"Concat", &Folder::join},     {"ConstantOfShape", &Folder::fill},
        {"Gather", &Folder::gather},      {"Reshape", &Folder::reshape}, {"Shape", &Folder::shape},
        {"Slice", &Folder::slice},        {"Squeeze", &Folder::squeeze}, {"Transpose", &Folder::transpose},
        {"Unsqueeze", &Folder::unsqueeze}};
    static std::map<std::string, std::function<float(float, float)>> const rules = {
        {"Add", std::plus()},
        {"Sub", std::minus()},
        {"Mul", std::multiplies()},
        {"Div", std::divides()},
        {"Floor", [](float value, float) { return std::floor(value); }},
        {"Identity", [](float value, float) { return value; }},
        {"Mod", [](float left, float right) { return left - right * std::floor(left / right); }},
        {"Neg", [](float value, float) { return -value; }}};
    require(rearrangements.contains(type) || rules.contains(type), "this operator");
    Folder folder(inputs, attributes);
    Tensor result = rules.contains(type) ? folder.elementwise(rules.at(type)) : (folder.*rearrangements.at(type))();
    if (result.is_integer) {
        std::ranges::transform(result.values, result.values.begin(), [](float value) { return std::trunc(value); });
    }
    return result;
}

} // namespace wirespeed::onnx_file
