#pragma once

#include "core/buffer.hpp"
#include "core/recent_cache.hpp"
#include "core/simd.hpp"
#include "runtime/cpu/network.hpp"
#include "runtime/cpu/row_fft.hpp"
#include "runtime/device.hpp"
#include "runtime/layout.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace wirespeed::cpu {

/// Borrows the memory of an Array.
template <class T>
class Rows {
  public:
    Rows(T* data, int rows, int columns, int pitch) : all_(data, rows, pitch), columns_(columns) {}

    int rows() const { return all_.rows(); }
    int columns() const { return columns_; }
    std::span<T> operator[](int row) const { return all_[row].first(columns_); }
    /// With the elements up to the next row.
    std::span<T> with_padding(int row) const { return all_[row]; }
    /// Starts to bring a row into the cache, if there is one. The processor itself does not look far enough ahead.
    void prefetch(int row) const { wirespeed::prefetch(std::as_bytes(row < rows() ? (*this)[row] : std::span<T>())); }
    std::span<T> flat() const { return all_.flat(); }

  private:
    MatrixView<T> all_;
    int columns_;
};

/// One thread's memory.
struct Scratch {
    Buffer waveform;  ///< floats, of the padded length
    Buffer spectrum;  ///< its whole spectrum
    Buffer transform; ///< for a RowFft
    Buffer first;     ///< for whatever a step needs besides
    Buffer second;
};

struct Memory final : Workspace {
    Buffer arena;
    NetworkMemory network;
    std::vector<Scratch> scratch;
    Buffer result;
    PackedCharge packed; ///< in `result`
};

/// What the frames on one CPU device share.
struct Resources {
    std::shared_ptr<Threads> threads;
    std::optional<Network> network;
    RecentCache<int, RowFft const> row_ffts{32};
    RecentCache<int, LaneFft const> lane_ffts{16};
};

/// One frame, as one step sees it.
class Frame {
  public:
    Frame(Resources& resources, Layout const& layout, int step, FrameJob const& job, Memory& memory)
        : resources_(resources), layout_(layout), step_(step), job_(job), memory_(memory)
    {
    }

    FrameShape const& shape() const { return layout_.shape(); }
    FrameJob const& job() const { return job_; }

    template <class T>
    Rows<T> operator[](Array<T> const& array) const
    {
        return {memory_.arena.as<T>(layout_.offset(array, step_) + array.start()), array.rows(), array.columns(),
                array.pitch()};
    }

    /// Shares the items among the threads.
    void for_each(int items, std::function<void(int item, Scratch& scratch)> const& work) const
    {
        resources_.threads->for_each(items, [&](int item, int slot) { work(item, memory_.scratch[slot]); });
    }
    /// For work outside `for_each`.
    Scratch& scratch() const { return memory_.scratch.front(); }

    std::shared_ptr<RowFft const> row_fft(int length) const
    {
        return resources_.row_ffts.get(length, [&] { return std::make_shared<RowFft>(length); });
    }
    std::shared_ptr<LaneFft const> lane_fft(int length) const
    {
        return resources_.lane_ffts.get(length, [&] { return std::make_shared<LaneFft>(length); });
    }

    Network const& network() const { return resources_.network.value(); }
    NetworkMemory& network_memory() const { return memory_.network; }
    Threads& threads() const { return *resources_.threads; }

    /// As ResultLayout has it.
    Buffer& result() const { return memory_.result; }

  private:
    Resources& resources_;
    Layout const& layout_;
    int step_;
    FrameJob const& job_;
    Memory& memory_;
};

} // namespace wirespeed::cpu
