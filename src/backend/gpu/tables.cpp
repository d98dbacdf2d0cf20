#include "backend/gpu/tables.hpp"

namespace wirespeed::gpu {

Offset Tables::add_bytes(Bytes bytes)
{
    Offset const start = round_up(size_, 256);
    if (!bytes.empty()) {
        pieces_.emplace_back(start, bytes);
    }
    size_ = start + bytes.size();
    return start;
}

Buffer Tables::upload(Driver& driver) const
{
    Buffer buffer(size_, driver.device_memory());
    std::unique_ptr<Stream> const stream = driver.new_stream();
    for (auto const& [start, bytes] : pieces_) {
        stream->send(bytes.data(), {buffer.data(), start}, {bytes.size()});
    }
    stream->synchronise();
    return buffer;
}

} // namespace wirespeed::gpu
