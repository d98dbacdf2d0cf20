#include "io/deflate.hpp"

#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <string>

namespace wirespeed {
namespace {

constexpr int level = 1;

/// libdeflate is several times faster than zlib, but takes only whole buffers.
Buffer deflated_at_once(Content const& content, std::pmr::memory_resource* scratch)
{
    Buffer const whole(content.size, scratch);
    std::byte* next = whole.data();
    content.pour([&](Bytes bytes) { next = std::ranges::copy(bytes, next).out; });
    std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> const deflater(
        libdeflate_alloc_compressor(level), libdeflate_free_compressor);
    if (!deflater) {
        throw std::bad_alloc();
    }
    Buffer const room(libdeflate_deflate_compress_bound(deflater.get(), whole.size()), scratch);
    return Buffer::copy_of(room.bytes().first(
        libdeflate_deflate_compress(deflater.get(), whole.data(), whole.size(), room.data(), room.size())));
}

Buffer deflated_in_pieces(Content const& content)
{
    z_stream stream{};
    if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
        throw std::bad_alloc();
    }
    std::unique_ptr<z_stream, decltype(&deflateEnd)> const owner(&stream, deflateEnd);
    Buffer const block(1U << 20U);
    std::string result;
    auto const feed = [&](Bytes bytes, int flush) {
        stream.next_in = reinterpret_cast<Bytef*>(const_cast<std::byte*>(bytes.data()));
        stream.avail_in = bytes.size();
        do {
            stream.next_out = block.as<Bytef>();
            stream.avail_out = block.size();
            deflate(&stream, flush);
            result += as_text(block.bytes().first(block.size() - stream.avail_out));
        } while (stream.avail_out == 0);
    };
    content.pour([&](Bytes bytes) {
        for (std::size_t at = 0; at < bytes.size(); at += block.size()) {
            feed(bytes.subspan(at, std::min(block.size(), bytes.size() - at)), Z_NO_FLUSH);
        }
    });
    feed({}, Z_FINISH);
    return Buffer::copy_of(bytes_of(result));
}

} // namespace

Buffer deflated(Content const& content, std::pmr::memory_resource* scratch)
{
    constexpr std::uint64_t most_at_once = 256U << 20U;
    return content.size <= most_at_once ? deflated_at_once(content, scratch) : deflated_in_pieces(content);
}

Checksums checksums_of(Content const& content)
{
    constexpr std::size_t cached_bytes = 32U << 10U;
    Checksums sums;
    content.pour([&](Bytes bytes) {
        for (std::size_t at = 0; at < bytes.size(); at += cached_bytes) {
            std::size_t const count = std::min(cached_bytes, bytes.size() - at);
            sums = {libdeflate_crc32(sums.crc32, &bytes[at], count),
                    libdeflate_adler32(sums.adler32, &bytes[at], count)};
        }
    });
    return sums;
}

} // namespace wirespeed
