#pragma once

#include "io/archive.hpp"
#include "io/file.hpp"

/// Tar archives, plain or compressed as a whole, through libarchive.
namespace wirespeed {

enum class Codec { none, gzip, bzip2, xz, zstd };

std::unique_ptr<ArchiveReader> open_tar(std::shared_ptr<InputFile const> file, std::pmr::memory_resource* memory);

/// Writes plain ustar headers: Wire-Cell would take a pax or GNU record for an array.
/// \param start  where `file` ends, if it has members already
std::unique_ptr<ArchiveWriter> create_tar(std::unique_ptr<OutputFile> file, Codec codec, ArchiveMark const& start = {});

/// The checksum of a mark in a compressed tar, after one more member.
std::uint32_t checksum_after(PackedMember const& member, std::uint32_t before);

} // namespace wirespeed
