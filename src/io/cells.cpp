#include "io/cells.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <sstream>

namespace wirespeed {
namespace {

/// Takes a number's digits and marks off the front of `text`, without the blanks and apostrophes that group digits.
std::string take_number(std::string_view& text)
{
    auto const is_digit_at = [&](std::size_t index) {
        return index < text.size() && text[index] >= '0' && text[index] <= '9';
    };
    std::string number;
    for (bool moved = true; moved && !text.empty();) {
        bool const is_exponent =
            (text[0] == 'e' || text[0] == 'E') && !number.empty() && (is_digit_at(1) || is_digit_at(2));
        bool const is_mark = (text[0] == '.' || text[0] == ',') && is_digit_at(1);
        bool const is_sign = (text[0] == '-' || text[0] == '+') && (number.empty() || number.back() == 'e');
        moved = is_digit_at(0) || is_mark || is_exponent || is_sign;
        if (moved) {
            number += is_exponent ? 'e' : text[0];
            text.remove_prefix(1);
        }
        for (std::string_view const gap : {" ", "'", "\u2019"}) {
            if (text.starts_with(gap) && is_digit_at(gap.size() + 2) && is_digit_at(gap.size()) && !number.empty()) {
                text.remove_prefix(gap.size());
                moved = true;
            }
        }
    }
    return number;
}

} // namespace

std::string with_plain_spaces(std::string_view text)
{
    std::string plain;
    plain.reserve(text.size());
    while (!text.empty()) {
        std::string_view const space = text.starts_with("\u00A0") ? "\u00A0" : "\u202F";
        plain += text.starts_with(space) ? ' ' : text.front();
        text.remove_prefix(text.starts_with(space) ? space.size() : 1);
    }
    return plain;
}

std::vector<std::string_view> split_lines(std::string_view text)
{
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        std::size_t const end = std::min(text.find_first_of("\r\n"), text.size());
        lines.push_back(text.substr(0, end));
        text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
    }
    return lines;
}

std::vector<std::string> split_cells(std::string_view line, std::string_view separator)
{
    std::vector<std::string> cells(1);
    for (bool is_quoted = false; !line.empty();) {
        std::size_t used = 1;
        if (is_quoted && line.starts_with("\"\"")) {
            cells.back() += '"';
            used = 2;
        } else if (line.front() == '"') {
            is_quoted = !is_quoted;
        } else if (!is_quoted && line.starts_with(separator)) {
            cells.emplace_back();
            used = separator.size();
        } else {
            cells.back() += line.front();
        }
        line.remove_prefix(used);
    }
    for (std::string& cell : cells) {
        cell = std::string(trimmed(cell));
    }
    return cells;
}

std::vector<std::string> split_words(std::string_view text)
{
    std::istringstream words{std::string(text)};
    return {std::istream_iterator<std::string>(words), {}};
}

std::string lower_case(std::string text)
{
    std::ranges::transform(text, text.begin(),
                           [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
    return text;
}

std::optional<Measure> parse_measure(std::string_view cell, Digits digits)
{
    std::string const written = take_number(cell);
    // Of several marks, all but the last separate thousands.
    for (std::size_t at = written.find_first_of(".,"), next = 0; at != std::string::npos; at = next) {
        if (next = written.find_first_of(".,", at + 1); next != std::string::npos && next != at + 4) {
            return std::nullopt;
        }
    }
    std::size_t mark = written.find_last_of(".,");
    if (mark != std::string::npos) {
        bool const is_repeated = written.find(written[mark]) != mark;
        bool const is_alone = written.find_first_of(".,") == mark;
        bool const has_three_after = written.size() == mark + 4;
        if (is_repeated && !has_three_after) {
            return std::nullopt; // a date
        }
        if (is_repeated || (digits == Digits::whole && is_alone && has_three_after && mark <= 3)) {
            mark = std::string::npos;
        }
    }
    std::string plain;
    for (std::size_t index = 0; index < written.size(); ++index) {
        if (index == mark) {
            plain += '.';
        } else if (written[index] != '.' && written[index] != ',' && (index > 0 || written[index] != '+')) {
            plain += written[index];
        }
    }
    double value = 0;
    auto const [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
    if (error != std::errc() || end != plain.data() + plain.size() || !std::isfinite(value)) {
        return std::nullopt;
    }

    return Measure{value, std::string(trimmed(cell))};
}

std::string_view without_comment(std::string_view line)
{
    std::size_t const start = std::min(line.find('#'), line.size());
    std::string_view const word = line.substr(start, line.find_first_of(" \t,;", start) - start);
    return word == "#N/A" || word.ends_with('!') || word.ends_with('?') ? line : line.substr(0, start);
}

} // namespace wirespeed
