#pragma once

#include "core/check.hpp"
#include "io/data_file.hpp"

#include <simdjson.h>

#include <cmath>
#include <filesystem>
#include <string_view>
#include <vector>

/// For the readers of Wire-Cell's large JSON data files, in which unknown keys are ignored.
namespace wirespeed {

using JsonElement = simdjson::dom::element;

inline double real(JsonElement element)
{
    return element.get_double();
}

inline std::vector<double> reals(JsonElement list)
{
    std::vector<double> values;
    for (JsonElement const item : list.get_array()) {
        values.push_back(real(item));
    }
    return values;
}

inline int integer(JsonElement element)
{
    return static_cast<int>(std::lround(real(element)));
}

/// Returns `parse(root)`. Any error names the file.
/// \param kind  what the file should be: "a wires file"
template <class Parse>
auto parse_json_file(std::filesystem::path const& path, std::string_view kind, Parse const& parse)
{
    return in_context(path.string(), [&] {
        try {
            simdjson::dom::parser parser;
            return parse(parser.parse(read_text(path)).value());
        } catch (simdjson::simdjson_error const& error) {
            refuse("it is not {}: {}", kind, error.what());
        }
    });
}

} // namespace wirespeed
