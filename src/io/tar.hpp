#pragma once

#include "io/archive.hpp"
#include "io/file.hpp"

/// What libarchive does for us: tar archives, and the codecs that compress a file as a whole.
namespace wirespeed {

enum class Codec { none, gzip, bzip2, xz, zstd };

std::unique_ptr<ArchiveReader> open_tar(std::shared_ptr<InputFile const> file, std::pmr::memory_resource* memory);

/// Writes plain ustar headers: Wire-Cell would take a pax or GNU record for an array.
/// \param members  that `file` has already
std::unique_ptr<ArchiveWriter> create_tar(std::unique_ptr<OutputFile> file, Codec codec, std::uint64_t members);

/// Undoes whichever codec `content` is in; content in none comes back as it is.
std::string decompressed(Bytes content);

} // namespace wirespeed
