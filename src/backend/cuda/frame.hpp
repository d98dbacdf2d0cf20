#pragma once

#include "backend/cuda/loaded_plan.hpp"
#include "backend/cuda/network.hpp"
#include "backend/cuda/timeline.hpp"
#include "backend/stages.hpp"

#include <string>

namespace wirespeed::cuda {

struct Memory final : Workspace {
    explicit Memory(std::string track) : timeline(stream.get(), std::move(track)) {}

    Stream stream = new_stream();
    DeviceEvent finished = new_event();
    Timeline timeline;

    Buffer arena; ///< on the card: the samples and every array made from them
    NetworkMemory network;

    // Pinned. The card writes the charge straight into it, since only the card knows how much there is.
    Buffer source_rows;
    Buffer rois;
    Buffer charge;
    PackedCharge result{};
};

/// Queues one frame's copies and stages. Making it sizes the memory; after that, nothing allocates or waits.
class Frame final : public Stages {
  public:
    Frame(LoadedPlan const& loaded, Network const* network, FrameJob const& job, Memory& memory);

    void submit();

  private:
    /// Byte offsets into the arena. Buffers that are never needed together share their place.
    struct Layout {
        std::size_t copied;     ///< the samples as they came
        std::size_t transposed; ///< the same in C order, if they were not
        std::size_t source_rows;
        std::size_t spectra;
        std::size_t slices;
        std::size_t masks;
        std::size_t row_ticks;
        std::size_t waveforms; ///< one plane's
        std::size_t products;  ///< one plane's filtered spectra
        std::size_t fft_work;
        std::size_t network;
    };

    void lay_out();
    void copy_in();
    void copy_out();

    void transform(int plane) override;
    void deconvolve(int plane) override;
    void filter(int plane) override;
    void threshold(int plane) override;
    void coincide(int plane) override;
    void infer(int plane) override;
    void apply(int plane) override;

    void begin(Scope const& scope) override;
    void end() override;

    Matrix<float> read_filtered(int plane, std::string const& filter) override;
    Matrix<float> read_slices(int plane, int slicing) override;
    Matrix<MaskWord> read_mask(int plane, MaskKind kind) override;
    Matrix<float> read_logits(int plane) override;

    int first_padded_row(int plane) const;
    Rows<float2> spectra(int plane) const;
    Rows<float2> products(int plane) const;
    Rows<float> waveforms(int rows, int ticks) const;
    Rows<float> slices(int plane, int slicing) const;
    Rows<MaskWord> masks(MaskKind kind) const;
    Rows<MaskWord> mask(int plane, MaskKind kind) const;
    Arena network_arena() const;
    Fft::Queue fft_queue() const;
    FilteredSpectra with_filter(int plane, Buffer const& filter) const;

    /// The plane's deconvolved rows after `filter`, in the scratch for waveforms.
    Rows<float> filtered(int plane, Buffer const& filter);

    template <class T>
    Matrix<T> download(Rows<T> rows) const;

    LoadedPlan const& loaded_;
    Plan const& plan_;
    Network const* network_;
    FrameJob const& job_;
    Memory& memory_;
    cudaStream_t stream_;
    int slice_count_;
    PerPlane<LoadedPlan::Transforms> transforms_;
    PerPlane<std::shared_ptr<Network::Sized const>> networks_;
    Layout layout_{};
    Samples adc_; ///< on the card, in C order
    std::string stage_;
};

} // namespace wirespeed::cuda
