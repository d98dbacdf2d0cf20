#pragma once

#include "node/record/run.hpp"
#include "node/sqlite.hpp"

namespace wirespeed::node {

/// What marks a SQLite file as a record. docs/records.md gives the schema.
inline constexpr std::int64_t record_application_id = 0x57535044; // "WSPD"
inline constexpr std::int64_t record_version = 1;

/// Writes a record as the job goes. It replaces an earlier record, but refuses to replace any other file, and fails on
/// a record that is still being written. Later failures throw SqlError, and leave what was written up to the last
/// checkpoint.
std::unique_ptr<Recorder> create_record(std::filesystem::path const& path);

bool is_record(Database const& database);

/// Errors give the cause without the file's name.
Run read_record(Database const& database);

/// Its errors name the file.
Run read_record(std::filesystem::path const& path);

} // namespace wirespeed::node
