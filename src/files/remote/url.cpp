#include "files/remote/url.hpp"

#include "io/cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace wirespeed::remote {
namespace {

constexpr std::string_view after_scheme = "://";

struct UrlParts {
    std::string_view scheme; ///< with "://"
    std::string_view user;   ///< with the password, and "@"
    std::string_view host;
    std::string_view path;
    std::string_view query; ///< with "?"

    explicit UrlParts(std::string_view url)
    {
        auto const take = [&](std::size_t count) {
            std::string_view const part = url.substr(0, count);
            url.remove_prefix(part.size());
            return part;
        };
        scheme = take(url.find(after_scheme) + after_scheme.size());
        user = take(url.substr(0, url.find_first_of("/?")).rfind('@') + 1);
        host = take(url.find_first_of("/?"));
        path = take(url.find('?'));
        query = url;
    }

    std::string public_text() const { return fmt::format("{}{}{}", scheme, host, path); }
};

} // namespace

std::string scheme_of(std::string_view name)
{
    std::string_view const scheme = name.substr(0, name.find(after_scheme));
    auto const is_allowed = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '+'; };
    return scheme.size() < name.size() && std::ranges::all_of(scheme, is_allowed) ? lower_case(std::string(scheme))
                                                                                  : "";
}

std::string public_name(std::string_view name)
{
    return scheme_of(name).empty() ? std::string(name) : UrlParts(name).public_text();
}

std::string without_credentials(std::string_view text)
{
    std::string clean;
    for (std::size_t mark = 0; (mark = text.find(after_scheme)) != std::string_view::npos;) {
        std::size_t const end = std::min(text.find_first_of(" \t\n\"'", mark), text.size());
        clean.append(text.substr(0, mark)).append(UrlParts(text.substr(mark, end - mark)).public_text());
        text.remove_prefix(end);
    }
    return clean.append(text);
}

bool has_credentials(std::string_view url)
{
    constexpr std::array signs = {"auth", "token", "sig", "key", "secret", "pass", "cred"};
    UrlParts const parts(url);
    std::string const query = lower_case(std::string(parts.query));
    return parts.user.find(':') != std::string_view::npos ||
           std::ranges::any_of(signs, [&](char const* sign) { return query.find(sign) != std::string::npos; });
}

std::string file_name_of(std::string_view name)
{
    std::string_view const path = scheme_of(name).empty() ? name : UrlParts(name).path;
    std::string_view const last = path.substr(path.rfind('/') + 1);
    return last == "." || last == ".." ? "" : std::string(last);
}

std::string extended(std::string_view url, std::string_view more)
{
    return std::string(url).insert(url.size() - UrlParts(url).query.size(), more);
}

std::string url_in(std::string_view folder, std::string_view name)
{
    bool const is_web = scheme_of(folder).starts_with("http");
    std::string more = UrlParts(folder).path.ends_with('/') ? "" : "/";
    for (char const letter : name) {
        bool const is_special = is_web && std::string_view(" \"#?<>[]{}|\\^`").find(letter) != std::string_view::npos;
        more += is_special ? fmt::format("%{:02X}", letter) : std::string(1, letter);
    }
    return extended(folder, more);
}

} // namespace wirespeed::remote
