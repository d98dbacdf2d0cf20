#include "io/disk_cache.hpp"

#include "core/error.hpp"
#include "core/installation.hpp"
#include "io/byte_reader.hpp"
#include "io/data_file.hpp"
#include "io/file.hpp"

#include <fmt/format.h>
#include <libdeflate.h>

#include <cstdlib>

namespace wirespeed {
namespace fs = std::filesystem;
namespace {

/// Empty if there is to be no cache.
fs::path cache_folder()
{
    if (char const* const own = std::getenv("WIRESPEED_CACHE")) {
        return own;
    }
    for (auto const& [variable, below] : {std::pair("XDG_CACHE_HOME", "wirespeed"), {"HOME", ".cache/wirespeed"}}) {
        if (char const* const folder = std::getenv(variable); folder != nullptr && *folder == '/') {
            return fs::path(folder) / below;
        }
    }
    return {};
}

std::uint32_t checksum(std::string_view content)
{
    return libdeflate_crc32(1, content.data(), content.size()); // not from 0, which a file of zeros would satisfy
}

} // namespace

CacheEntry::CacheEntry(std::string_view kind, std::string_view key) : path_(cache_folder())
{
    if (!path_.empty()) {
        path_ /= fmt::format("{}-{}", kind, sha256(bytes_of(fmt::format("{} {}", version(), key))));
    }
}

std::optional<std::string> CacheEntry::read() const
{
    try {
        Buffer const file = read_file(path_);
        ByteReader reader(file.bytes(), "the cache entry");
        if (auto const stored = reader.read<std::uint32_t>(); stored == checksum(as_text(reader.rest()))) {
            return std::string(as_text(reader.rest()));
        }
    } catch (Error const&) { // it is made anew
    }
    return std::nullopt;
}

void CacheEntry::write(std::string_view content) const
{
    if (path_.empty()) {
        return;
    }
    std::error_code ignored;
    fs::create_directories(path_.parent_path(), ignored);
    try {
        OutputFile file(path_);
        std::uint32_t const sum = checksum(content);
        file.write(std::as_bytes(std::span(&sum, 1)));
        file.write(bytes_of(content));
        file.commit();
    } catch (Error const&) { // a read-only or full home must not fail the job
    }
}

} // namespace wirespeed
