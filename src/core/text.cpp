#include "core/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace wirespeed {
namespace {

/// Of the printable character that `text` begins with; 0 if it begins with none.
std::size_t character_length(std::string_view text)
{
    auto const first = static_cast<unsigned char>(text.front());
    auto const length = static_cast<std::size_t>(std::countl_one(first));
    if (length == 0) {
        return first >= 0x20 && first != 0x7F ? 1 : 0;
    }
    if (length == 1 || length > 4 || length > text.size()) {
        return 0;
    }
    char32_t code = first & (0x7FU >> length);
    for (char const next : text.substr(1, length - 1)) {
        if ((next & 0xC0) != 0x80) {
            return 0;
        }
        code = code << 6U | (next & 0x3FU);
    }
    constexpr std::array<char32_t, 5> least = {0, 0, 0xA0, 0x800, 0x10000};
    return code >= least[length] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) ? length : 0;
}

} // namespace

std::string printable(std::string_view text)
{
    std::string clean;
    while (!text.empty()) {
        std::size_t const length = character_length(text);
        bool const is_blank = text.front() == '\t' || text.front() == '\n' || text.front() == '\r';
        std::string_view const stand_in = is_blank ? " " : "\uFFFD";
        clean += length > 0 ? text.substr(0, length) : stand_in;
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return clean;
}

std::string abridged(std::string_view text)
{
    constexpr std::size_t kept = 150; // bytes of each end
    return text.size() <= 3 * kept
               ? std::string(text)
               : printable(fmt::format("{} … {}", text.substr(0, kept), text.substr(text.size() - kept)));
}

std::string counted(std::size_t count, std::string_view noun)
{
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string in_time_units(double seconds)
{
    constexpr auto units =
        std::to_array<std::pair<double, char const*>>({{1e-6, "µs"}, {1e-3, "ms"}, {1, "s"}, {60, "min"}, {3600, "h"}});
    std::size_t index = 0;
    while (index + 1 < units.size() && seconds >= units[index + 1].first * (index >= 2 ? 2 : 1)) {
        ++index;
    }
    return fmt::format("{} {}", rounded(seconds / units[index].first), units[index].second);
}

std::string in_byte_units(double bytes)
{
    constexpr std::array units = {"B", "KiB", "MiB", "GiB", "TiB"};
    std::size_t index = 0;
    for (; index + 1 < units.size() && bytes >= 1024; ++index) {
        bytes /= 1024;
    }
    return index == 0 ? fmt::format("{:.0f} B", bytes) : fmt::format("{} {}", rounded(bytes), units[index]);
}

std::string rounded(double number)
{
    double const decimals = std::isnormal(number) ? 2 - std::floor(std::log10(std::abs(number) * 1.0005)) : 0;
    return fmt::format("{:.{}f}", number, static_cast<int>(std::clamp(decimals, 0.0, 6.0)));
}

std::string_view trimmed(std::string_view text)
{
    constexpr char const* blanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

} // namespace wirespeed
