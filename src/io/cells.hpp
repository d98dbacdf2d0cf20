#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wirespeed {

/// Tables as text, as programs print them and as spreadsheets save them again.

/// With plain spaces for those that do not break, which come of copying from a page or a spreadsheet.
std::string with_plain_spaces(std::string_view text);

/// Lines may end in any of the three ways.
std::vector<std::string_view> split_lines(std::string_view text);

/// Trimmed, and without their quotes.
std::vector<std::string> split_cells(std::string_view line, std::string_view separator);

std::vector<std::string> split_words(std::string_view text);

std::string lower_case(std::string text);

struct Measure {
    double value;
    std::string unit; ///< whatever follows the number
};

enum class Digits {
    decimal, ///< a lone point or comma is the decimal mark
    whole,   ///< the number is known to be whole, so one that three digits follow separates thousands
};

/// Reads "129.36 W", "129,36 W" or "1.234,5". Gives nothing if the cell does not begin with a number.
std::optional<Measure> parse_measure(std::string_view cell, Digits digits);

/// Up to any "#". A spreadsheet's "#REF!" or "#N/A" is a fault in the line, and starts no comment.
std::string_view without_comment(std::string_view line);

} // namespace wirespeed
