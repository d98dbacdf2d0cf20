#pragma once

#include "core/matrix.hpp"
#include "detector/detector.hpp"
#include "network/model.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace wirespeed {

/// The cells of an anode, listed under the rows of one plane.
struct CellTable {
    /// A cell's rows in the two other planes. U follows W.
    struct alignas(4) Partners {
        std::uint16_t next;
        std::uint16_t after_next;
    };

    std::vector<std::int32_t> starts; ///< row r has the partners from starts[r] up to starts[r + 1]
    std::vector<Partners> partners;
};

/// The front-end boards of one plane.
struct BoardTable {
    /// Puts the lesser of two values first.
    struct alignas(2) Comparison {
        std::uint8_t low;
        std::uint8_t high;
    };

    Matrix<std::int32_t> rows; ///< [board][place], or -1 for a place that is empty
    std::vector<std::int32_t> board_of_row;
    std::vector<Comparison> sorting; ///< sorts a board's values with no branch that depends on them
};

/// All that is worked out once for an anode and a preset, whatever the length of its frames.
struct AnodePlan {
    /// \param network_inputs  empty if the preset uses no network
    AnodePlan(Detector const& detector, int ident, std::string const& preset_name,
              std::vector<NetworkInput> network_inputs);

    /// The length of the transforms for a frame: room for the response behind it, rounded up to a fast size.
    /// \param ticks  as recorded
    int padded_length(int ticks, TickRatio ratio = {}) const;

    PerPlane<PlaneRows> planes;
    int rows;
    double tick; ///< ns
    Preset preset;
    std::vector<NetworkInput> inputs;
    PerPlane<Matrix<double>> responses; ///< as `strip_response` gives them
    PerPlane<CellTable> cells;
    PerPlane<BoardTable> boards; ///< empty unless the preset removes coherent noise
};

} // namespace wirespeed
