#pragma once

#include "report/json.hpp"
#include "report/page.hpp"

#include <filesystem>

namespace wirespeed::report {

/// The figures of `pack` or `power`, if that is what the file holds. Errors name the file.
std::optional<Json> read_stored_sweep(std::filesystem::path const& path);

/// Both refuse figures that are damaged.
std::string sweep_advice(Json const& figures);
void add_sweep(Page& page, Json const& figures);

/// As a page if the name ends in ".html", and otherwise as JSON.
std::string sweep_file_text(std::filesystem::path const& path, Json const& figures);

} // namespace wirespeed::report
