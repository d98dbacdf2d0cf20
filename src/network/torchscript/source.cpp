#include "network/torchscript/source.hpp"

#include "core/check.hpp"
#include "core/limits.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

namespace wirespeed::torchscript {
namespace {

bool is_word(char letter)
{
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

std::size_t token_length(std::string_view rest)
{
    char const first = rest.front();
    bool const is_number = std::isdigit(static_cast<unsigned char>(first)) != 0;
    std::size_t length = 1;
    if (first == '"' || first == '\'') {
        while (length < rest.size() && rest[length] != first) {
            length += rest[length] == '\\' ? 2 : 1;
        }
        return std::min(length + 1, rest.size());
    }
    auto const continues_number = [&] {
        return rest[length] == '.' || (rest[length - 1] == 'e' && (rest[length] == '-' || rest[length] == '+'));
    };
    while (is_word(first) && length < rest.size() && (is_word(rest[length]) || (is_number && continues_number()))) {
        ++length;
    }
    return length;
}

/// Takes the tokens up to the first line end outside brackets.
std::vector<std::string> take_line(std::string_view& rest)
{
    std::vector<std::string> tokens;
    int depth = 0;
    while (!rest.empty() && (rest.front() != '\n' || depth > 0)) {
        char const first = rest.front();
        std::size_t const length = first == '#' ? std::min(rest.find('\n'), rest.size()) : token_length(rest);
        depth += static_cast<int>(first == '(' || first == '[') - static_cast<int>(first == ')' || first == ']');
        if (first == '"' || first == '\'') {
            tokens.push_back('"' + std::string(rest.substr(1, std::max<std::size_t>(length, 2) - 2)));
        } else if (first != '#' && std::isspace(static_cast<unsigned char>(first)) == 0) {
            tokens.emplace_back(rest.substr(0, length));
        }
        rest.remove_prefix(length);
    }
    rest.remove_prefix(std::min<std::size_t>(rest.size(), 1));
    return tokens;
}

} // namespace

Statement const* Statement::find(std::string_view keyword, std::string_view name) const
{
    auto const found = std::ranges::find_if(block, [&](Statement const& s) {
        return s.tokens.size() > 1 && s.tokens[0] == keyword && s.tokens[1] == name;
    });
    return found != block.end() ? &*found : nullptr;
}

Statement split_source(std::string_view source)
{
    Statement file;
    std::vector<std::pair<std::ptrdiff_t, Statement*>> open = {{-1, &file}}; // with their indents
    while (!source.empty()) {
        auto const indent = static_cast<std::ptrdiff_t>(std::min(source.find_first_not_of(' '), source.size()));
        if (std::vector<std::string> tokens = take_line(source); !tokens.empty()) {
            while (indent <= open.back().first) {
                open.pop_back();
            }
            if (open.size() > most_nesting) {
                refuse("its code nests deeper than the limit of {} levels", most_nesting);
            }
            open.emplace_back(indent, &open.back().second->block.emplace_back(Statement{std::move(tokens)}));
        }
    }
    return file;
}

} // namespace wirespeed::torchscript
