#pragma once

#include "backend/cpu/network.hpp"
#include "backend/stages.hpp"
#include "core/buffer.hpp"
#include "core/fft.hpp"
#include "core/recent_cache.hpp"

#include <map>
#include <vector>

namespace wirespeed::cpu {

/// Frequencies that are transformed across the rows together, in one thread's cache.
inline constexpr int column_block = 16;

/// The transforms that a plan needs.
struct Transforms {
    explicit Transforms(Plan const& plan);

    /// For a frame of this many slices: over all its ticks, and over the slices.
    struct Decimation {
        RealFft ticks;
        RealFft slices;
    };

    RealFft recorded;
    RealFft ticks;
    RealFft slices;                ///< of a quarter of the length
    std::map<int, ColumnFft> rows; ///< by padded rows
    mutable RecentCache<int, Decimation const> decimations{8};
};

/// One thread's memory.
struct Scratch {
    Buffer waveform; ///< floats, of the padded length
    Buffer spectrum; ///< its whole spectrum
    Buffer first;    ///< for whatever a stage needs besides
    Buffer second;
};

struct Memory final : Workspace {
    Buffer centred; ///< one plane's
    Buffer spectra;
    Buffer slices;
    Buffer masks;
    NetworkMemory network;
    std::vector<Scratch> scratch;

    MatrixView<MaskWord> roi_mask;
    std::vector<float> charge;
    std::vector<RowReport> reports;
};

/// One frame's stages, each in the file of its name.
class Frame final : public Stages {
  public:
    Frame(Plan const& plan, Transforms const& transforms, Network const* network, Threads& threads, FrameJob const& job,
          Memory& memory);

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

    Matrix<float> read_filtered(int plane, std::string const& filter) override;
    Matrix<float> read_slices(int plane, int slicing) override;
    Matrix<MaskWord> read_mask(int plane, MaskKind kind) override;
    Matrix<float> read_centred(int plane) override;
    Matrix<float> read_logits(int plane) override;

    void screen(int plane, Screening screening, std::span<float const> quietest, std::span<float const> loudest);
    void remove_coherent_noise(int plane, CoherentRemoval removal, std::span<float const> quietest);

    /// [row][recorded tick], with zeros up to the padded length and a little beyond.
    MatrixView<float> centred(int plane) const;
    std::span<RowReport> reports(int plane) const;
    /// [row][bin], with zeros up to a whole number of column blocks.
    MatrixView<Complex> spectra(int plane) const;
    MatrixView<float> slices(int plane, int slicing) const;
    MatrixView<MaskWord> mask(int plane, MaskKind kind) const;

    /// A deconvolved row after `filter`, at the padded length, in `scratch.waveform`.
    float* filtered(int plane, int row, Spectrum const& filter, Scratch& scratch) const;

    void for_each(int items, std::function<void(int item, Scratch& scratch)> const& work);

    Plan const& plan_;
    Transforms const& transforms_;
    Network const* network_;
    Threads& threads_;
    FrameJob const& job_;
    Memory& memory_;
    int ticks_;
    int slice_count_;
    PlacedLogits logits_;
};

} // namespace wirespeed::cpu
