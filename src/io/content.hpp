#pragma once

#include "core/buffer.hpp"

#include <cstdint>
#include <functional>
#include <memory>

namespace wirespeed {

/// Bytes that may be made only as they are written, so that a large array need never exist whole.
struct Content {
    using Sink = std::function<void(Bytes)>;

    std::uint64_t size = 0;
    std::function<void(Sink const&)> pour; ///< gives the sink all the bytes, in order

    static Content of(Buffer buffer)
    {
        auto const held = std::make_shared<Buffer const>(std::move(buffer));
        return {held->size(), [held](Sink const& sink) { sink(held->bytes()); }};
    }
};

} // namespace wirespeed
