#pragma once

#include <cereal/archives/binary.hpp>

#include <filesystem>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

namespace wirespeed {

/// A file that keeps the result of slow start-up work for later jobs. It appears whole or not at all, so any number
/// of jobs may share a folder. A cache that cannot be read or written only costs time.
class CacheEntry {
  public:
    /// \param kind  what it holds, with a revision that changes whenever the layout or the arithmetic does
    /// \param key   all that the result depends on, or a hash of that
    CacheEntry(std::string_view kind, std::string_view key);

    /// Nothing if it is missing or damaged.
    std::optional<std::string> read() const;
    void write(std::string_view content) const;

  private:
    std::filesystem::path path_; ///< empty if there is no cache
};

/// What `make()` returns, or returned to an earlier job. Its type must be one that cereal serialises.
template <class Make>
auto cached_on_disk(std::string_view kind, std::string_view key, Make const& make)
{
    CacheEntry const entry(kind, key);
    decltype(make()) value;
    if (std::optional<std::string> content = entry.read()) {
        std::istringstream stream(std::move(*content));
        cereal::BinaryInputArchive{stream}(value);
    } else {
        value = make();
        std::ostringstream stream;
        cereal::BinaryOutputArchive{stream}(value);
        entry.write(stream.view());
    }
    return value;
}

} // namespace wirespeed
