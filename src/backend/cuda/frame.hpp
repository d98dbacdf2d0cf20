#pragma once

#include "backend/cuda/frame_layout.hpp"
#include "backend/cuda/timeline.hpp"
#include "backend/stages.hpp"

#include <string>

namespace wirespeed::cuda {

/// Queues one frame's stages, from its samples in the arena to its ROIs there. It neither allocates nor waits.
class Frame final : public Stages {
  public:
    Frame(LoadedPlan const& loaded, Network const* network, FrameLayout const& layout, Buffer const& arena,
          cudaStream_t stream, Timeline& timeline);

    void enqueue(FrameJob const& job);

    /// Of the whole anode.
    Rows<MaskWord> masks(MaskKind kind) const;

  private:
    void centre(int plane) override;
    void condition(int plane) override;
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
    Matrix<float> read_centred(int plane) override;
    Matrix<float> read_logits(int plane) override;

    CentredRows centred(int plane) const;
    Rows<float2> spectra(int plane) const;
    Rows<float2> products(int rows) const;
    Rows<float> waveforms(int rows, int ticks) const;
    Rows<float> slices(int plane, int slicing) const;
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
    FrameLayout const& layout_;
    Buffer const& arena_;
    cudaStream_t stream_;
    Timeline& timeline_;
    int ticks_;
    int slice_count_;
    Buffer logits_; ///< only for the taps
    std::string stage_;
};

} // namespace wirespeed::cuda
