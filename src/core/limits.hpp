#pragma once

#include <cstdint>

namespace wirespeed {

/// Input beyond these is refused before memory is taken for it. docs/files.md lists them.

/// Of an array in an archive, after decompression. It is also the most that a tar header can state.
inline constexpr std::uint64_t most_member_bytes = (std::uint64_t(1) << 33U) - 1;
/// Of the members of a compressed tar that wait in memory for the rest of their frames.
inline constexpr std::uint64_t most_waiting_bytes = 2 * most_member_bytes;
/// Of one fragment of raw data. The longest window takes 57 MiB.
inline constexpr std::uint64_t most_fragment_bytes = std::uint64_t(256) << 20U;
/// Channels times ticks, so that the floats fit one member.
inline constexpr std::int64_t most_frame_samples = 2'000'000'000;
/// Of a data file, a settings file or a model, after decompression.
inline constexpr std::uint64_t most_document_bytes = std::uint64_t(1) << 30U;
/// Levels of brackets, blocks or calls.
inline constexpr int most_nesting = 100;

} // namespace wirespeed
