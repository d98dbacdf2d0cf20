#pragma once

#include "core/buffer.hpp"
#include "network/torchscript/value.hpp"

#include <functional>

namespace wirespeed::torchscript {

/// The content of a pickle, in the part of protocol 2 that PyTorch writes. Reading builds plain data and calls nothing.
class Pickle {
  public:
    using Storage = std::function<Buffer(std::string const& key)>;

    /// \param storage  gives the bytes of the storage that has a key
    Pickle(Bytes bytes, Storage const& storage);

    /// Its lists and objects are emptied when the Pickle goes.
    Value const& root() const { return root_; }

  private:
    /// Every list and object. They may hold each other, in a ring or a long chain, so they are taken apart one by one.
    std::shared_ptr<List> containers_;
    Value root_;
};

} // namespace wirespeed::torchscript
