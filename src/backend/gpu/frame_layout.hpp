#pragma once

#include "backend/gpu/loaded_plan.hpp"
#include "backend/gpu/network.hpp"
#include "core/frame.hpp"

namespace wirespeed::gpu {

/// All that the work on a frame depends on, besides its values and its row order.
struct FrameShape {
    explicit FrameShape(Samples const& adc)
        : type(adc.type), rows(adc.rows), ticks(adc.ticks), by_rows(adc.tick_stride == 1), on_card(adc.is_on_card())
    {
    }

    SampleType type;
    int rows;
    int ticks;
    bool by_rows; ///< or else in Fortran order
    bool on_card; ///< then it is read where it is

    std::size_t lines() const { return by_rows ? rows : ticks; }
    std::size_t line_bytes() const { return size_of(type) * (by_rows ? ticks : rows); }
    bool operator==(FrameShape const&) const = default;
};

/// The lines of `adc`, for copying them.
Strip strip_of(Samples const& adc);

/// The transforms and the memory for frames of one shape.
struct FrameLayout {
    /// It runs the network in bands to keep within `most_bytes`, but may still need more.
    FrameLayout(LoadedPlan const& loaded, Network const* net, FrameShape frame_shape, std::size_t most_bytes);

    FrameShape shape;
    int ticks; ///< of the result
    PerPlane<LoadedPlan::Transforms> transforms;
    PerPlane<Network::Sized> networks;

    // Byte offsets into the arena. Buffers that are never needed together share their place.
    std::size_t header = 0;
    std::size_t copied = 0;     ///< the samples as they came from the host
    std::size_t transposed = 0; ///< the same in C order, if they were not
    std::size_t spectra = 0;    ///< only the plan's bins
    std::size_t slices = 0;
    std::size_t masks = 0;
    std::size_t row_ticks = 0;
    std::size_t reports = 0;
    std::size_t quietest = 0;
    std::size_t loudest = 0;
    std::size_t slopes = 0;
    std::size_t common = 0; ///< of one plane's boards
    std::size_t strays = 0;
    std::size_t waveforms = 0; ///< one plane's
    std::size_t products = 0;  ///< one plane's whole spectra
    std::size_t fft_work = 0;
    std::size_t network = 0;
    std::size_t bytes = 0; ///< of the arena

  private:
    void place_buffers(LoadedPlan const& loaded);
};

std::size_t header_bytes(Plan const& plan);

/// Room for the charge of a frame that is all ROI.
std::size_t charge_bytes(Plan const& plan);

} // namespace wirespeed::gpu
