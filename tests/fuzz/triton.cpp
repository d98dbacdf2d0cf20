#include "engine/unpacked.hpp"
#include "fuzz/target.hpp"
#include "runtime/triton/messages.hpp"

#include <sstream>

namespace wirespeed::fuzz {
namespace {

/// Each is a line of its name, type, count of bytes and shape, and then those bytes.
triton::Tensors tensors_in(std::string_view text)
{
    triton::Tensors tensors;
    for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;) {
        std::istringstream line{std::string(text.substr(0, end))};
        text.remove_prefix(end + 1);
        std::string name;
        std::size_t size = 0;
        triton::Tensor tensor;
        line >> name >> tensor.type >> size;
        for (std::int64_t extent = 0; line >> extent;) {
            tensor.shape.push_back(extent);
        }
        tensor.storage = Buffer::copy_of(bytes_of(text.substr(0, size)));
        tensor.bytes = tensor.storage.bytes();
        text.remove_prefix(tensor.bytes.size());
        tensors[name] = std::move(tensor);
    }
    return tensors;
}

} // namespace

void parse(Bytes input)
{
    triton::Tensors const tensors = tensors_in(as_text(input));
    if (tensors.contains("report")) {
        triton::decode_result(tensors);
    } else if (triton::Request const request = triton::decode_request(tensors, 1 << 20);
               request.adc && request.adc->packed) {
        unpacked(request.info, *request.adc->packed);
    }
}

} // namespace wirespeed::fuzz
