#pragma once

#include <filesystem>
#include <string_view>

namespace wirespeed {

std::string_view version();

/// Where the back-end modules are. Both folders are found from the library's own place, so an installation can move.
std::filesystem::path module_folder();

/// Where the shipped detector descriptions and models are.
std::filesystem::path share_folder();

/// The `wirespeed` command of this installation.
std::filesystem::path program_path();

} // namespace wirespeed
