#include "network/onnx/attributes.hpp"

#include "core/check.hpp"
#include "io/file.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace wirespeed::onnx_file {
namespace {

std::map<std::string, std::string> external_fields(onnx::TensorProto const& tensor)
{
    std::map<std::string, std::string> fields;
    for (auto const& entry : tensor.external_data()) {
        fields[entry.key()] = entry.value();
    }
    return fields;
}

Buffer external_data(onnx::TensorProto const& tensor, std::filesystem::path const& folder)
{
    std::map<std::string, std::string> fields = external_fields(tensor);
    std::filesystem::path const location = external_location(tensor);
    return in_context((folder / location).string(), [&] {
        InputFile const file(folder / location);
        std::uint64_t const offset = std::strtoull(fields["offset"].c_str(), nullptr, 10);
        return file.read(offset, fields.contains("length") ? std::strtoull(fields["length"].c_str(), nullptr, 10)
                                                           : file.size() - offset);
    });
}

template <class T, class Field>
std::vector<float> values_of(Buffer const& raw, Field const& listed)
{
    return raw.size() > 0 ? std::vector<float>(raw.as<T>(), raw.as<T>() + raw.size() / sizeof(T))
                          : std::vector<float>(listed.begin(), listed.end());
}

int narrowed(std::int64_t value)
{
    return static_cast<int>(std::clamp<std::int64_t>(value, -1'000'000, 1'000'000));
}

} // namespace

std::vector<int> Tensor::whole_numbers() const
{
    std::vector<int> numbers;
    for (float const value : values) {
        require(value == std::trunc(value), "a size that is not a whole number");
        numbers.push_back(static_cast<int>(std::clamp(value, -1e6F, 1e6F)));
    }
    return numbers;
}

std::filesystem::path external_location(onnx::TensorProto const& tensor)
{
    if (tensor.data_location() != onnx::TensorProto::EXTERNAL) {
        return {};
    }
    std::filesystem::path location = std::filesystem::path(external_fields(tensor)["location"]).lexically_normal();
    require(!location.empty() && location.is_relative() && *location.begin() != "..",
            "data outside the model's folder");
    return location;
}

Tensor decode(onnx::TensorProto const& tensor, std::filesystem::path const& folder)
{
    Buffer const raw = tensor.data_location() == onnx::TensorProto::EXTERNAL
                           ? external_data(tensor, folder)
                           : Buffer::copy_of(bytes_of(tensor.raw_data()));
    Tensor decoded{{tensor.dims().begin(), tensor.dims().end()}};
    if (tensor.data_type() == onnx::TensorProto::FLOAT) {
        decoded.values = values_of<float>(raw, tensor.float_data());
    } else {
        require(
            tensor.data_type() == onnx::TensorProto::INT64,
            fmt::format("the type {} of \"{}\"", onnx::TensorProto::DataType_Name(tensor.data_type()), tensor.name()));
        decoded.values = values_of<std::int64_t>(raw, tensor.int64_data());
        decoded.is_integer = true;
    }
    double count = 1;
    for (std::int64_t const extent : decoded.shape) {
        require(extent >= 0, "a tensor with a negative extent");
        count *= static_cast<double>(extent);
    }
    if (count != static_cast<double>(decoded.values.size())) {
        refuse("the tensor \"{}\" has {} values, but its shape needs {}", tensor.name(), decoded.values.size(), count);
    }
    return decoded;
}

Attributes::Attributes(onnx::NodeProto const& node)
{
    for (onnx::AttributeProto const& attribute : node.attribute()) {
        unread_[attribute.name()] = &attribute;
    }
}

onnx::AttributeProto const* Attributes::take(std::string const& name)
{
    auto const found = unread_.extract(name);
    return found ? found.mapped() : nullptr;
}

int Attributes::integer(std::string const& name, int otherwise)
{
    auto const* const given = take(name);
    return given != nullptr ? narrowed(given->i()) : otherwise;
}

float Attributes::real(std::string const& name, float otherwise)
{
    auto const* const given = take(name);
    return given != nullptr ? given->f() : otherwise;
}

std::string Attributes::text(std::string const& name, std::string const& otherwise)
{
    auto const* const given = take(name);
    return given != nullptr ? given->s() : otherwise;
}

std::vector<int> Attributes::integers(std::string const& name, std::vector<int> const& otherwise)
{
    auto const* const given = take(name);
    if (given == nullptr) {
        return otherwise;
    }
    std::vector<int> values(given->ints_size());
    std::ranges::transform(given->ints(), values.begin(), narrowed);
    return values;
}

Extent Attributes::pair(std::string const& name, Extent otherwise)
{
    std::vector<int> const values = integers(name, {otherwise.height, otherwise.width});
    require(values.size() == 2, fmt::format("\"{}\" for other than two axes", name));
    return {values[0], values[1]};
}

void Attributes::refuse_unread() const
{
    if (!unread_.empty()) {
        refuse("the attribute \"{}\" is not supported", unread_.begin()->first);
    }
}

} // namespace wirespeed::onnx_file
