#pragma once

#include "sim/simulator.hpp"

#include <map>
#include <string>

namespace wirespeed::sim {

enum class EventKind {
    mixed, ///< some of each of the others
    cosmics,
    shower,
    neutrino,    ///< a vertex with a lepton, protons, pions and neutrons' traces
    steep,       ///< tracks nearly along the drift, as an induction plane sees it
    isochronous, ///< tracks nearly in the plane of the wires
    small,       ///< deposits of a few thousand electrons and upwards
    noise,       ///< nothing
    straight,    ///< short tracks with no delta rays, as for a calibration; `mixed` has none
};

std::map<std::string, EventKind> const& event_kinds();

/// Makes an event in front of the simulator's anode, timed so that its charge arrives during the readout.
/// \param occupancy  scales the number of particles; 1 is like a detector at the surface
std::vector<Depo> generate_event(Simulator const& simulator, EventKind kind, double occupancy, std::uint64_t seed,
                                 int event);

} // namespace wirespeed::sim
