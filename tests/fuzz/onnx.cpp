#include "fuzz/target.hpp"
#include "network/onnx/reader.hpp"
#include "network/program.hpp"

namespace wirespeed::fuzz {

void parse(Bytes input)
{
    if (onnx_file::Content const content = onnx_file::read(as_file(input)); content.obstacle.empty()) {
        lower(content.graph, {});
    }
}

} // namespace wirespeed::fuzz
