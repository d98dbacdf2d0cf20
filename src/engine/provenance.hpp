#pragma once

#include "detector/detector.hpp"

#include <nlohmann/json.hpp>

#include <string>

/// What a result was made from, as JSON.
namespace wirespeed {

nlohmann::json describe(FileIdentity const& file);

/// Our version, the whole description, and the data files that have been read.
nlohmann::json describe(Detector const& detector);

/// Paths in `record` need not be valid UTF-8.
std::string to_text(nlohmann::json const& record, int indent = -1);

/// What a result depends on in a Processor's provenance, but for the device and the choice of anodes. The keys are
/// fit for messages.
nlohmann::json chain_settings(nlohmann::json const& provenance);

} // namespace wirespeed
