#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace wirespeed {

/// `text` as valid UTF-8 without control characters, which a terminal would obey. Each of those, and each bad byte,
/// becomes U+FFFD; a tab or the end of a line becomes a space.
std::string printable(std::string_view text);

/// Both ends of a long text, such as a command with many files, with " … " between them.
std::string abridged(std::string_view text);

/// "1 frame", "2 frames".
std::string counted(std::size_t count, std::string_view noun);

/// "850 µs", "12.3 ms", "4.56 s", "2.50 h".
std::string in_time_units(double seconds);

/// "512 B", "29.3 MiB".
std::string in_byte_units(double bytes);

/// To three figures, but with every digit before the point: "0.0123", "1.50", "15095".
std::string rounded(double number);

/// Without the blanks at its ends.
std::string_view trimmed(std::string_view text);

} // namespace wirespeed
