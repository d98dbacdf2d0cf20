#pragma once

#include "network/extent.hpp"

#include <onnx/onnx_pb.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

/// The values in an ONNX file.
namespace wirespeed::onnx_file {

struct Tensor {
    std::vector<std::int64_t> shape;
    std::vector<float> values;
    bool is_integer = false;

    /// Its values, held within a million. It refuses any that is not whole.
    std::vector<int> whole_numbers() const;

    bool operator==(Tensor const&) const = default;
};

/// The file that holds a tensor's values, from the model's folder; empty if the model itself does.
std::filesystem::path external_location(onnx::TensorProto const& tensor);

/// \param folder  where the file is, and so any external data
Tensor decode(onnx::TensorProto const& tensor, std::filesystem::path const& folder);

/// A node's attributes. It notes which are read, so that none that changes the node's meaning can be overlooked.
class Attributes {
  public:
    explicit Attributes(onnx::NodeProto const& node);

    int integer(std::string const& name, int otherwise);
    float real(std::string const& name, float otherwise);
    std::string text(std::string const& name, std::string const& otherwise);
    std::vector<int> integers(std::string const& name, std::vector<int> const& otherwise);
    Extent pair(std::string const& name, Extent otherwise);

    /// Null if there is none.
    onnx::AttributeProto const* take(std::string const& name);

    void refuse_unread() const;

  private:
    std::map<std::string, onnx::AttributeProto const*> unread_;
};

} // namespace wirespeed::onnx_file
