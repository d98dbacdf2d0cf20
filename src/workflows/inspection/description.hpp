#pragma once

#include "workflows/inspection/conclusions.hpp"

namespace wirespeed::inspection {

/// Jsonnet that imports the survey's detector, and adds what was found.
/// \param preset  takes the lines, if it removes any; or else "best" does
/// \param path    where it will be written
std::string description_text(Survey const& survey, Conclusions const& found, std::string const& preset,
                             std::filesystem::path const& path);

/// A description's file, and the places beside it where its imports, and theirs, are sought first.
std::vector<std::filesystem::path> sources_of(Description const& description);

} // namespace wirespeed::inspection
