#include "network/onnx/sizes.hpp"

#include "core/check.hpp"

#include <algorithm>
#include <set>

namespace wirespeed::onnx_file {
namespace {

int only_constant(std::vector<Sizes> const& inputs, std::size_t position, int otherwise)
{
    if (position >= inputs.size() || inputs[position].empty()) {
        return otherwise;
    }
    require(inputs[position].size() == 1 && !inputs[position][0].image,
            "a slice of a shape by other than one constant");
    return inputs[position][0].value;
}

Sizes sliced(Sizes const& sizes, int first, int end)
{
    auto const place = [count = static_cast<int>(sizes.size())](int index) {
        return std::clamp(index < 0 ? index + count : index, 0, count);
    };
    return {sizes.begin() + place(first), sizes.begin() + std::max(place(end), place(first))};
}

} // namespace

bool rearranges(std::string const& type)
{
    static std::set<std::string> const known = {"Cast",  "Concat", "Gather",  "Reshape",
                                                "Shape", "Slice",  "Squeeze", "Unsqueeze"};
    return known.contains(type);
}

Sizes rearranged(std::string const& type, std::vector<Sizes> const& inputs, Attributes& attributes)
{
    for (char const* const idle : {"allowzero", "axes", "axis", "to"}) { // a list has one axis, and only whole numbers
        attributes.take(idle);
    }
    require(!inputs.empty(), "an operator without inputs");
    Sizes const& given = inputs.front();
    Sizes result;
    if (type == "Concat") {
        for (Sizes const& part : inputs) {
            result.insert(result.end(), part.begin(), part.end());
        }
    } else if (type == "Gather") {
        for (Size const& index : inputs.back()) {
            require(!index.image && index.value >= -std::ssize(given) && index.value < std::ssize(given),
                    "an index beyond a shape");
            result.push_back(given[(index.value + given.size()) % given.size()]);
        }
    } else if (type == "Slice") {
        require(only_constant(inputs, 4, 1) == 1, "a slice of a shape in steps");
        result = sliced(given, only_constant(inputs, 1, 0), only_constant(inputs, 2, 0));
    } else {
        result = type == "Shape" ? sliced(given, attributes.integer("start", 0), attributes.integer("end", 4)) : given;
    }
    require(result.size() <= 16, "a shape of more than 16 axes");
    return result;
}

} // namespace wirespeed::onnx_file
