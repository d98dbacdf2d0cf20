#pragma once

#include "core/buffer.hpp"
#include "network/torchscript/value.hpp"

#include <functional>

namespace wirespeed::torchscript {

/// Reads the part of pickle's protocol 2 that PyTorch writes. It builds plain data and calls nothing.
/// \param storage  gives the bytes of the storage that has a key
Value unpickle(Bytes pickle, std::function<Buffer(std::string const& key)> const& storage);

} // namespace wirespeed::torchscript
