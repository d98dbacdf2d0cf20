#pragma once

#include "detector/electrostatics.hpp"
#include "detector/wires.hpp"
#include "io/data_file.hpp"

/// The slow readers and solvers, behind the cache on disk.
namespace wirespeed {

std::vector<AnodeWires> cached_wires(FileIdentity const& file);
FieldResponse cached_field_response(FileIdentity const& file);
FieldResponse cached_field_response(WireStack const& stack);

} // namespace wirespeed
