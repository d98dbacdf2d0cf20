#pragma once

#include "core/fft.hpp"
#include "core/matrix.hpp"
#include "core/threads.hpp"
#include "sim/drift.hpp"

#include <array>

namespace wirespeed::sim {

/// The ticks that charge is binned in. A cloud that straddles the start is squeezed in whole, as Wire-Cell has it.
struct Window {
    double start; ///< ns
    double tick;
    int ticks;
};

/// The signals that drifted charge induces on one plane, through the field response and the amplifier.
class Induction {
  public:
    /// How long one electron's signal lasts, in ticks.
    static int response_ticks(FieldResponse const& field, Electronics const& electronics);

    /// \param length  of the transforms: at least the window's ticks and `response_ticks`
    Induction(Anode const& anode, int plane, FieldResponse const& field, Electronics const& electronics, int length);

    /// The unnormalised spectra of the rows' voltages, as [row][bin].
    Matrix<Complex> spectra(std::span<Cloud const> clouds, Window window, double drift_speed, Threads& threads) const;

    /// Charge is placed at these positions across a wire's strip, from one edge to the other.
    static constexpr int impacts = 11;

    /// A vector's worth of consecutive frequencies.
    struct alignas(64) Bins {
        static constexpr int count = 16;

        std::array<float, count> real;
        std::array<float, count> imag;
    };

  private:
    /// Adds what `count` rows of a group, from `first`, induce on the wires near them, in one chunk of frequencies.
    void spread(std::span<Bins const> charges, int chunk, RowGroup group, int first, int count,
                MatrixView<Complex> result) const;

    Anode const& anode_;
    int plane_;
    int reach_;
    RealFft fft_;
    Matrix<Bins> responses_; ///< [frequencies][charge's row less the wire's, from -reach][impact]
};

} // namespace wirespeed::sim
