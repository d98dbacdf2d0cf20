#pragma once

#include "backend/gpu/exchange.hpp"
#include "backend/gpu/frame_layout.hpp"
#include "backend/stages.hpp"

#include <string>

namespace wirespeed::gpu {

/// Queues one frame's stages, from its samples in the arena to its ROIs there. It neither allocates nor waits.
class Frame final : public Stages {
  public:
    Frame(LoadedPlan const& loaded, Network const* network, FrameLayout const& layout, Queue queue, Exchange& exchange);

    void enqueue(FrameJob const& job);

    /// Of the whole anode.
    Lines masks(MaskKind kind) const;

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
    Lines spectra(int plane) const;
    Lines products(int rows) const;
    Lines waveforms(int rows, int ticks) const;
    Lines slices(int plane, int slicing) const;
    Lines mask(int plane, MaskKind kind) const;
    Lines logits(int plane) const;
    void* samples_buffer() const;

    void remove_coherent_noise(int plane, CoherentRemoval const& removal);
    void write_features(int plane, Tensors const& tensors, Schedule const& band);
    FilterPass with_filter(int plane, Offset filter) const;
    /// The plane's deconvolved rows after `filter`, in the scratch for waveforms.
    Lines filtered(int plane, Offset filter);
    void run_fft(LoadedPlan::Transforms::Pointer const& fft, Lines const& source, Lines const& target) const;

    template <class T>
    Matrix<T> download(Lines const& lines, void* buffer) const;

    LoadedPlan const& loaded_;
    Plan const& plan_;
    Network const* network_;
    FrameLayout const& layout_;
    Queue queue_;
    Exchange& exchange_;
    int ticks_;
    int slice_count_;
    Buffer logits_; ///< only for the taps
};

} // namespace wirespeed::gpu
