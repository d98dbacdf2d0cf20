#pragma once

#include "steps/coherent/rules.hpp"
#include "steps/survey/arguments.hpp"

namespace wirespeed::gpu {

/// A group as the frame shows it. Its *slot* is its first place over `least_group`, which no other group can share.
struct FoundGroup {
    int first; ///< place
    int size;  ///< 0 if the slot is empty
    int live_rows;
    float gain; ///< 0 if it has no shared noise
};

/// What a row adds to its group's estimate.
struct Contribution {
    int padded_row;
    float weight;
    float share;
};

/// The most rows whose median a thread finds in its registers.
enum { sorted_rows = 64 };

/// Most slots are empty, and a block that finds no work still takes its time to start.
enum { slots_per_block = 8 };

struct RemovalPass {
    SurveyedRows rows;
    Offset list;      ///< in the other buffer
    Offset live_rows; ///< each place's row, or -1 if that is not live
    Offset links;     ///< these three have an element for each place
    Offset verdicts;
    Offset couplings;
    Offset slots;    ///< each place's, or -1
    Pitched loud;    ///< [place][word]: the cells with signal
    Pitched unused;  ///< the same, widened, and with the cells that the group protects
    Offset groups;   ///< for each slot
    Pitched medians; ///< [slot][cell]
    Pitched strays;  ///< [slot][word]
    Pitched common;  ///< [slot][recorded tick], with unknowns,
    Pitched bridged; ///< and without
    int places;
    int largest_group;
    float protection_sigmas;
    float least_protection;
    float most_protection;
    int protection_cells;
};

DECLARE_KERNEL(link_rows, RemovalPass);
DECLARE_KERNEL(judge_links, RemovalPass);
DECLARE_KERNEL(find_groups, RemovalPass);
DECLARE_KERNEL(take_medians, RemovalPass);
DECLARE_KERNEL(take_wide_medians, RemovalPass);
DECLARE_KERNEL(weigh_groups, RemovalPass);
DECLARE_KERNEL(couple_rows, RemovalPass);
DECLARE_KERNEL(widen_signal, RemovalPass);
DECLARE_KERNEL(estimate_common, RemovalPass);
DECLARE_KERNEL(bridge_common, RemovalPass);
DECLARE_KERNEL(subtract_common, RemovalPass);

} // namespace wirespeed::gpu
