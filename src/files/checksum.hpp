#pragma once

#include "core/buffer.hpp"

#include <filesystem>
#include <string>

namespace wirespeed {

/// The kind that grid storage keeps, and the fastest.
inline constexpr std::string_view usual_checksum = "adler32";

/// Whether `checksum_of` knows it: "adler32", "md5" and "sha256".
bool is_checksum_kind(std::string_view kind);

/// Of all of a file, with its kind: "adler32:0a1b2c3d". Errors name the file.
std::string checksum_of(std::filesystem::path const& path, std::string_view kind = usual_checksum);

/// In that form.
std::string adler32_text(std::uint32_t sum);

/// Whether a file has this checksum, of whichever kind.
bool has_checksum(std::filesystem::path const& path, std::string_view checksum);

} // namespace wirespeed
