#pragma once

#include "runtime/step.hpp"

#include <cstddef>
#include <cstdint>
#include <span>

namespace wirespeed::steps {

/// Whether the samples come in a form that the steps below first turn into `adc_rows`.
bool is_reordered(FrameShape const& shape);

/// The samples as [row as given][recorded tick], if they are reordered; otherwise empty. A row is so many bytes,
/// since they may be of either type.
Array<std::byte> adc_rows(FrameShape const& shape);

/// Turns the DAQ's packets of 14-bit samples into rows of 16-bit ones. It leaves the gaps between packets alone: they
/// are masked, so no later step reads them. The channel map is in the job's `source_rows`, as for any array.
class Unpack final : public Step {
  public:
    Unpack() : Step("unpack") {}

    bool applies(FrameShape const& shape) const override { return shape.order == FrameShape::Order::packed; }
    Arrays arrays(FrameShape const& shape) const override;
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;
    void dump(Dump& dump) const override;
};

/// Turns samples in Fortran order round, for a GPU. The CPU gathers them as it takes their baselines.
class Transpose final : public Step {
  public:
    Transpose() : Step("transpose") {}

    bool applies(FrameShape const& shape) const override
    {
        return shape.on_gpu && shape.order == FrameShape::Order::by_ticks;
    }
    Arrays arrays(FrameShape const& shape) const override;
    void run(cpu::Frame& /*frame*/) const override {}
    void record(gpu::Recorder& gpu) const override;
};

/// Unpacks one packet on the CPU.
/// \param rows  where the first sample of each of its rows goes; null for a row that is not wanted
void unpack_packet(Bytes lines, std::span<std::int16_t* const, Packet::rows> rows);

} // namespace wirespeed::steps
