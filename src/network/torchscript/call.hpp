#pragma once

#include "network/torchscript/value.hpp"

#include <optional>

namespace wirespeed::torchscript {

struct Call {
    std::string function; ///< such as "torch.conv2d"
    List positional;
    std::map<std::string, Value> named;

    /// An argument, given either way. One that is left out is None.
    Value operator()(std::size_t position, std::string const& name = {}) const
    {
        if (position < positional.size()) {
            return positional[position];
        }
        auto const found = named.find(name);
        return found != named.end() ? found->second : Value();
    }
};

/// The result of a call that works on numbers, truth values and lists. Nothing if it is not such a call.
/// \param truncating_division  integers divide as in C, as they do in files from before PyTorch 1.6
std::optional<Value> compute(Call const& call, bool truncating_division);

} // namespace wirespeed::torchscript
