#pragma once

#include "network/torchscript/recorder.hpp"
#include "network/torchscript/source.hpp"

#include <map>
#include <string>

namespace wirespeed::torchscript {

/// What a TorchScript file holds besides its module.
struct Script {
    std::map<std::string, Statement> files; ///< by dotted name: "__torch__.torch.nn.modules.conv"
    List constants;
    bool truncating_division = false;
};

/// Runs `module.forward(image)`. It knows assignments, calls, `if` and `return`, and refuses anything else.
Value run_forward(Script const& script, Value const& module, Value const& image, Recorder& recorder);

} // namespace wirespeed::torchscript
