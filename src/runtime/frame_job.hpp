#pragma once

#include "core/frame.hpp"
#include "core/grid.hpp"
#include "core/packed.hpp"
#include "core/scope.hpp"
#include "runtime/array.hpp"
#include "runtime/rules.hpp"
#include "runtime/settings.hpp"

#include <optional>
#include <span>
#include <vector>

namespace wirespeed {

using rules::ResultTotals;
using rules::RowReport;
using rules::TickSpan;

/// A frame's ADC counts, in either of the forms in which they are taken.
struct Adc {
    Adc() = default;
    explicit Adc(Samples const& array) : samples(array) {}
    explicit Adc(PackedSamples given) : samples{.rows = given.rows, .ticks = given.ticks}, packed(std::move(given)) {}

    Adc row_range(int first, int count) const;
    Adc tick_range(int first, int count) const;
    /// A byte of theirs, by which to tell whose memory they are in.
    void const* address() const;

    Samples samples; ///< if they are packed, it has their shape and type but no data
    std::optional<PackedSamples> packed;
};

/// The ticks of an anode's rows that no step may use.
struct RowSpans {
    std::vector<int> starts;     ///< row r has the spans from starts[r] up to starts[r + 1]; empty if there are none
    std::vector<TickSpan> spans; ///< within a row they ascend, and do not meet

    std::span<TickSpan const> of(int row) const;
    RowSpans tick_range(int first, int count) const;
};

/// One frame of one anode. What it borrows must stay as it is until the frame has been waited for.
struct FrameJob {
    Adc adc;                        ///< on the host or on the device's card, with at least one tick
    std::vector<int> source_rows;   ///< the row of `adc` for each row of the anode, or -1 if it has none
    std::span<int const> row_order; ///< the anode's rows, in the order that the result is to have them
    RowSpans masked;
    EventSink* events = nullptr;
    Taps* dump = nullptr; ///< receives the stage arrays, slowly
};

/// All that the work on a frame depends on, besides the values of its samples, its row order and its masks.
struct FrameShape {
    enum class Order { by_rows, by_ticks, packed };

    FrameShape(FrameJob const& job, TickRatio ratio, bool is_on_gpu);

    int rows;           ///< of the anode
    int recorded_ticks; ///< of the samples
    int ticks;          ///< of the result
    int slices;

    Order order;
    SampleType type;
    int given_rows; ///< of the samples
    bool is_on_card;

    // Room for the lists that vary from frame to frame. It is rounded up, so that most frames share a shape.
    int most_packets;
    int most_spans; ///< 0 if no row is masked in part

    bool on_gpu;
    bool dumps;

    /// For each row of the anode: its ROIs as a mask of slices, and its report.
    Array<MaskWord> rois() const { return {"rois", 0, rows, word_count(slices)}; }
    Array<RowReport> reports() const { return {"reports", 0, rows, 1}; }

    /// A `rules::Finding` for each segment.
    Array<std::uint16_t> findings() const { return {"findings", 0, rows, segments()}; }
    int segments() const { return divide_up(recorded_ticks, rules::segment_ticks); }

    bool operator==(FrameShape const&) const = default;
};

/// Where the parts of a frame's result lie in the one buffer that holds it, in bytes. ResultTotals come first.
struct ResultLayout {
    ResultLayout(int rows, int segments, int output_count);

    std::size_t samples(ResultTotals totals, int output) const
    {
        return charge + sizeof(float) * output * totals.samples;
    }
    std::size_t rois(ResultTotals totals) const { return samples(totals, outputs); }
    std::size_t bytes(ResultTotals totals) const { return rois(totals) + sizeof(Roi) * totals.rois; }

    std::size_t reports;
    std::size_t findings;
    std::size_t charge;
    int outputs; ///< 2 if the samples under the Wiener filter follow the charge
};

/// A frame's result. It views the workspace, and lasts until that is used again.
struct PackedCharge {
    /// \param result  as ResultLayout has it
    static PackedCharge in(std::byte const* result, int rows, int segments, int outputs);

    // As ChargeFrame has them, with the rows in the job's `row_order`.
    std::span<Roi const> rois;
    std::span<float const> charge;
    std::span<float const> wiener;

    // For each row of the anode.
    std::span<RowReport const> reports;
    MatrixView<std::uint16_t const> findings; ///< only of the rows whose report counts faults
};

} // namespace wirespeed
