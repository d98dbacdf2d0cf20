#pragma once

#include "io/archive.hpp"
#include "io/file.hpp"

#include <cstdint>

/// Zip archives, stored or deflated, with the zip64 extension. libarchive is not used for these: it can only stream
/// them through zlib, one member at a time, whereas libdeflate is faster and lets members go to different threads.
namespace wirespeed {

std::unique_ptr<ArchiveReader> open_zip(std::shared_ptr<InputFile const> file, std::pmr::memory_resource* memory);

/// \param start  where `file` ends, if it has members already
std::unique_ptr<ArchiveWriter> create_zip(std::unique_ptr<OutputFile> file, ArchiveMark const& start = {});

/// The records of the format, named as in PKWARE's APPNOTE.
namespace zip {

inline constexpr std::uint16_t stored = 0;
inline constexpr std::uint16_t deflated = 8;
inline constexpr std::uint16_t zip64_field = 1;
inline constexpr std::uint32_t see_zip64 = 0xFFFFFFFF; ///< in place of a value that does not fit

#pragma pack(push, 1)

/// What a member's two headers have in common.
struct Description {
    std::uint16_t version_needed = 20;
    std::uint16_t flags = 0;
    std::uint16_t method = deflated;
    std::uint16_t time = 0;
    std::uint16_t date = 0x21; ///< 1 January 1980
    std::uint32_t crc = 0;
    std::uint32_t stored_size = 0;
    std::uint32_t size = 0;
    std::uint16_t name_length = 0;
    std::uint16_t extra_length = 0;
};

struct LocalHeader {
    std::uint32_t signature = 0x04034B50;
    Description description;
};

struct CentralHeader {
    std::uint32_t signature = 0x02014B50;
    std::uint16_t version_made_by = 0x032D; ///< Unix, version 4.5
    Description description;
    std::uint16_t comment_length = 0;
    std::uint16_t disk = 0;
    std::uint16_t internal_attributes = 0;
    std::uint32_t external_attributes = 0100644U << 16U;
    std::uint32_t offset = 0;
};

struct Zip64End {
    std::uint32_t signature = 0x06064B50;
    std::uint64_t remaining_size = 44;
    std::uint16_t version_made_by = 0x032D;
    std::uint16_t version_needed = 45;
    std::uint32_t disk = 0;
    std::uint32_t directory_disk = 0;
    std::uint64_t entries_on_disk = 0;
    std::uint64_t entries = 0;
    std::uint64_t directory_size = 0;
    std::uint64_t directory_offset = 0;
};

struct Zip64Locator {
    std::uint32_t signature = 0x07064B50;
    std::uint32_t disk = 0;
    std::uint64_t end_offset = 0;
    std::uint32_t disks = 1;
};

struct End {
    std::uint32_t signature = 0x06054B50;
    std::uint16_t disk = 0;
    std::uint16_t directory_disk = 0;
    std::uint16_t entries_on_disk = 0;
    std::uint16_t entries = 0;
    std::uint32_t directory_size = 0;
    std::uint32_t directory_offset = 0;
    std::uint16_t comment_length = 0;
};

#pragma pack(pop)

} // namespace zip
} // namespace wirespeed
