#include "files/raw/mapped_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace wirespeed::raw {
namespace {

constexpr std::size_t page_bytes = 4096;
constexpr int populate_read = 22; // MADV_POPULATE_READ, which older headers lack

#ifdef __SSE2__
/// The language has no store that passes the caches by.
void stream_line(__m128i const* source, __m128i* target)
{
    __m128i const a = _mm_loadu_si128(source);
    __m128i const b = _mm_loadu_si128(source + 1);
    __m128i const c = _mm_loadu_si128(source + 2);
    __m128i const d = _mm_loadu_si128(source + 3);
    _mm_stream_si128(target, a);
    _mm_stream_si128(target + 1, b);
    _mm_stream_si128(target + 2, c);
    _mm_stream_si128(target + 3, d);
}
#endif

/// Eight pages side by side, since the processor looks ahead only within a page.
void stream_bytes(std::byte const* source, std::span<std::byte> target)
{
    std::size_t whole = 0;
#ifdef __SSE2__
    constexpr std::size_t block_bytes = 8 * page_bytes;
    constexpr std::size_t line_bytes = 64;
    bool const is_aligned = reinterpret_cast<std::uintptr_t>(target.data()) % line_bytes == 0;
    whole = is_aligned ? target.size() / block_bytes * block_bytes : 0;
    for (std::size_t block = 0; block < whole; block += block_bytes) {
        for (std::size_t first = block; first < block + page_bytes; first += line_bytes) {
            for (std::size_t line = first; line < first + block_bytes; line += page_bytes) {
                __builtin_prefetch(source + line + block_bytes, 0, 2);
                stream_line(reinterpret_cast<__m128i const*>(source + line), reinterpret_cast<__m128i*>(&target[line]));
            }
        }
    }
    _mm_sfence();
#endif
    std::memcpy(target.data() + whole, source + whole, target.size() - whole);
}

} // namespace

MappedFile::MappedFile(InputFile const& file) : descriptor_(file.descriptor())
{
    if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY) { // it would count
        if (void* const start = mmap(nullptr, file.size(), PROT_READ, MAP_SHARED, descriptor_, 0);
            start != MAP_FAILED) {
            bytes_ = {static_cast<std::byte*>(start), file.size()};
        }
    }
}

MappedFile::~MappedFile()
{
    if (!bytes_.empty()) {
        munmap(bytes_.data(), bytes_.size());
    }
}

std::unique_ptr<MappedRange> MappedFile::range(std::uint64_t first, std::uint64_t end) const
{
    int const own = end <= bytes_.size()
                        ? open(fmt::format("/proc/self/fd/{}", descriptor_).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                        : -1;
    std::unique_ptr<MappedRange> range(own >= 0 ? new MappedRange(own) : nullptr);
    // A writer that has to wait sends a signal, and this one is ignored by default.
    if (!range || fcntl(own, F_SETSIG, SIGURG) != 0 || fcntl(own, F_SETLEASE, F_RDLCK) != 0 ||
        lseek(own, 0, SEEK_END) < static_cast<off_t>(end)) {
        return nullptr;
    }
    range->first_ = first / page_bytes * page_bytes;
    range->bytes_ = bytes_.subspan(range->first_, end - range->first_);
    bool const is_read = madvise(range->bytes_.data(), range->bytes_.size(), populate_read) == 0; // or the disk fails
    return is_read ? std::move(range) : nullptr;
}

MappedRange::~MappedRange()
{
    if (!bytes_.empty()) { // or the pages would count as the process's memory
        madvise(bytes_.data(), bytes_.size(), MADV_DONTNEED);
    }
    close(descriptor_);
}

bool MappedRange::copy(std::uint64_t offset, std::span<std::byte> target) const
{
    if (offset < first_ || offset - first_ + target.size() > bytes_.size()) {
        return false;
    }
    stream_bytes(bytes_.data() + (offset - first_), target);
    return true;
}

} // namespace wirespeed::raw
