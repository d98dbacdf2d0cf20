#include "runtime/gpu/tables.hpp"

#include <optional>
#include <stdexcept>

namespace wirespeed::gpu {

Offset Tables::add_bytes(Bytes bytes)
{
    if (std::optional<Offset> const known = place_of(bytes)) {
        return *known;
    }
    Offset const start = round_up(size_, 256);
    pieces_.emplace_back(start, bytes);
    size_ = start + bytes.size();
    return start;
}

std::optional<Offset> Tables::place_of(Bytes bytes) const
{
    for (auto const& [start, piece] : pieces_) {
        if (piece.data() == bytes.data() && piece.size() == bytes.size()) {
            return start;
        }
    }
    return bytes.empty() ? std::optional<Offset>(0) : std::nullopt;
}

Offset Tables::find(Bytes values) const
{
    std::optional<Offset> const place = place_of(values);
    if (!place) {
        throw std::logic_error("a step uses a table that it has not named");
    }
    return *place;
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
