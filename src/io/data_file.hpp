#pragma once

#include "core/buffer.hpp"

#include <filesystem>
#include <string>
#include <vector>

namespace wirespeed {

/// Which file a result was made from.
struct FileIdentity {
    std::filesystem::path path;
    std::string sha256; ///< of the bytes as stored, in hexadecimal
};

/// The folders of WIRECELL_PATH, in order.
std::vector<std::filesystem::path> data_folders();

/// Finds a file as Wire-Cell does: in the working directory, then in `data_folders()`.
std::filesystem::path find_data_file(std::string const& name);

/// It also protects the file, as `note_source` does.
FileIdentity identify_file(std::filesystem::path const& path);

/// Tells frame files apart without reading all of a large one: it is exact for a zip and up to 64 MiB, and samples
/// that much of a larger file evenly.
std::string sampled_hash(std::filesystem::path const& path);
/// The same from less of a large file: only so many bytes at each of its 256 places.
std::string sampled_hash(std::filesystem::path const& path, std::uint64_t sample_bytes);

std::string sha256(Bytes content);

/// The text of a file that may be compressed, without a byte-order mark. Errors give the cause without the path.
std::string read_text(std::filesystem::path const& path);

} // namespace wirespeed
