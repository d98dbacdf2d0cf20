#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

namespace wirespeed::report {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(std::optional<T> const& value)
{
    return value ? Json(*value) : Json();
}

inline Json or_null(std::string const& text)
{
    return text.empty() ? Json() : Json(text);
}

/// Bytes that are not UTF-8 become U+FFFD.
inline std::string to_text(Json const& json, int indent = -1)
{
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

} // namespace wirespeed::report
