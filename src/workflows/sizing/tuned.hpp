#pragma once

#include "engine/processor.hpp"
#include "node/load/generator.hpp"
#include "node/sweeps/search.hpp"
#include "report/json.hpp"

namespace wirespeed {

/// What `tune` found for one kind of device and one kind of load. Every setting is for one device, so it scales.
struct Tuned {
    std::string product;
    std::string scenario; ///< or "files"
    node::Choice settings;

    /// The cores that a GPU needs, if that is what was tuned.
    std::optional<int> cores_per_device() const;
};

/// Errors name the file.
Tuned read_tuned(std::filesystem::path const& path);

/// \param measured  is kept for people to read
report::Json to_json(Tuned const& tuned, report::Json measured);

/// For as many devices as `options.device` names.
void apply_settings(node::Choice const& settings, Options& options, node::Feeding& feeding);

int device_count(Options const& options);

} // namespace wirespeed
