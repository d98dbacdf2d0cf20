#pragma once

#include <filesystem>
#include <string>

namespace wirespeed::remote {

/// "root" of "root://host//file"; empty for a path.
std::string scheme_of(std::string_view name);

inline bool is_url(std::filesystem::path const& name)
{
    return !scheme_of(name.native()).empty();
}

/// What messages, records and provenance may hold: a URL without its user, password and query, where credentials
/// travel. A path stays as it is.
std::string public_name(std::string_view name);

/// The same for each URL within a text.
std::string without_credentials(std::string_view text);

/// Whether it has a password, or a query that names a token, a key or a signature.
bool has_credentials(std::string_view url);

/// The last part of a path, or of a URL's. It is empty for a folder.
std::string file_name_of(std::string_view name);

/// A URL with `more` after its path, and so before its query.
std::string extended(std::string_view url, std::string_view more);

/// That of a file in a folder.
std::string url_in(std::string_view folder, std::string_view name);

} // namespace wirespeed::remote
