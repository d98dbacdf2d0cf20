#pragma once

#include "engine/provenance.hpp"
#include "io/file.hpp"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <vector>

/// Frame files hold arrays only, or Wire-Cell could not read them. How one was made is in a JSON file beside it.
namespace wirespeed {

std::filesystem::path provenance_path(std::filesystem::path const& frames);

/// The frames appear first, so a provenance is never newer than they are.
void commit_with_provenance(auto& writer, std::filesystem::path const& frames, nlohmann::json const& record)
{
    OutputFile provenance(provenance_path(frames));
    provenance.write(bytes_of(to_text(record, 2) + "\n"));
    writer.commit();
    provenance.commit();
}

/// Null if the frame file has none that can be read.
nlohmann::json read_provenance(std::filesystem::path const& frames);

/// The description called `name` or, if that is empty, the first that the files' provenance holds, or else pdhd's.
Description description_for(std::vector<std::filesystem::path> const& frame_files, std::string const& name);

} // namespace wirespeed
