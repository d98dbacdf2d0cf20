#pragma once

#include "engine/provenance.hpp"
#include "files/file_job.hpp"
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

/// A provenance's "job": a short hash of each thing that the arrays depend on, but for the device and the inputs'
/// content. No path is in it, so a job may move.
/// \param provenance  the Processor's
nlohmann::json job_identity(nlohmann::json const& provenance, FileJob const& job,
                            std::span<std::filesystem::path const> inputs);

/// The key in it that depends on the inputs.
inline constexpr char const* inputs_key = "list of inputs, or the size of one,";

/// In version 1, each sequence of a raw record was a frame, and raw files were hashed like any others.
inline constexpr int journal_version = 2;

/// As in "input_hashes". It covers all of a zip and of a small file, and samples of any other.
std::string input_hash(std::filesystem::path const& input, int version = journal_version);
bool is_hashed_whole(std::filesystem::path const& input);

/// A provenance's "output", by which a result is known to be the one that it describes.
nlohmann::json describe_output(std::filesystem::path const& result);

/// An item of "remote_inputs".
nlohmann::json describe(RemoteFile const& file);

/// Why a result is not as it was written, such as "it is empty"; or nothing. It reads all of it.
std::optional<std::string> damage_of(std::filesystem::path const& result, nlohmann::json const& provenance);

/// The description called `name` or, if that is empty, the first that the files' provenance holds, or else pdhd's.
Description description_for(std::vector<std::filesystem::path> const& frame_files, std::string const& name);

} // namespace wirespeed
