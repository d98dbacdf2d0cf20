#pragma once

#include "detector/electronics.hpp"
#include "detector/electrostatics.hpp"
#include "detector/rows.hpp"
#include "detector/simulation_settings.hpp"
#include "detector/wrapped_anode.hpp"
#include "io/settings.hpp"

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

namespace wirespeed {

/// What may differ from one anode of a detector to the next.
struct AnodeDescription {
    std::variant<std::string, WireStack> field_response; ///< a data file, or what to compute it from
    Electronics electronics;
    std::optional<PerPlane<BoardLayout>> boards;
    std::map<std::string, Setting> presets; ///< as they are written; the steps know their keys
    std::optional<SimulationSettings> simulation;
};

/// Where the wires come from: a data file, or the plans to wind them from.
struct WireSource {
    std::string file;
    std::vector<AnodeCopy> copies; ///< if there are any, they stand in place of the file's anodes
    std::vector<WrappedAnode> wound;
};

/// A detector as its Jsonnet file gives it. docs/detectors.md lists the keys.
struct Description {
    std::string name;
    std::filesystem::path path;
    std::string json; ///< the whole of it, as evaluated

    WireSource wires;
    AnodeDescription usual;
    std::map<int, AnodeDescription> exceptions; ///< by anode ident
    std::set<int> bad_channels;
    std::vector<std::vector<int>> groups; ///< of channels that pick up the same noise; they overrule `boards`
    bool groups_by_stream = false; ///< or else those are the channels of a plane in each stream of the channel map
    std::map<int, Calibration> calibration; ///< by channel
    std::string channel_map;                ///< the data file by which its raw data is read; empty for none

    AnodeDescription const& anode(int ident) const;

    /// The longest tick that an anode records at, in ns.
    double recorded_tick() const;

    /// What a frame's stated tick means. It is either the tick of processing, or one that an anode records at; the
    /// latter says that every anode's samples are as they were recorded. Refuses any other.
    TickRatio stated_ratio(double tick_ns) const;

    /// That of one anode's samples in such a frame.
    TickRatio ratio_of(int ident, double tick_ns) const;
};

/// \param name  that of a shipped description, or the path of a Jsonnet or JSON file
Description read_description(std::string const& name);

/// \param path  the file that `root` is from
Description parse_description(Setting const& root, std::filesystem::path const& path);

} // namespace wirespeed
