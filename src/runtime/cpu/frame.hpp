#pragma once

#include "core/buffer.hpp"
#include "core/fft.hpp"
#include "core/recent_cache.hpp"
#include "runtime/cpu/network.hpp"
#include "runtime/device.hpp"
#include "runtime/layout.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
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
    std::span<T> flat() const { return all_.flat(); }

  private:
    MatrixView<T> all_;
    int columns_;
};

/// One thread's memory.
struct Scratch {
    Buffer waveform; ///< floats, of the padded length
    Buffer spectrum; ///< its whole spectrum
    Buffer first;    ///< for whatever a step needs besides
    Buffer second;
};

struct Memory final : Workspace {
    Buffer arena;
    NetworkMemory network;
    std::vector<Scratch> scratch;
    std::vector<float> charge;
    PackedCharge result;
};

/// What the frames on one CPU device share.
struct Resources {
    std::shared_ptr<Threads> threads;
    std::optional<Network> network;
    RecentCache<int, RealFft const> real_ffts{32};
    RecentCache<std::pair<int, int>, ColumnFft const> column_ffts{16};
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

    std::shared_ptr<RealFft const> real_fft(int length) const
    {
        return resources_.real_ffts.get(length, [&] { return std::make_shared<RealFft>(length); });
    }
    std::shared_ptr<ColumnFft const> column_fft(int rows, int columns) const
    {
        return resources_.column_ffts.get({rows, columns}, [&] { return std::make_shared<ColumnFft>(rows, columns); });
    }

    Network const& network() const { return resources_.network.value(); }
    NetworkMemory& network_memory() const { return memory_.network; }
    Threads& threads() const { return *resources_.threads; }

    /// As PackedCharge has it. It starts empty.
    std::vector<float>& charge() const { return memory_.charge; }

  private:
    Resources& resources_;
    Layout const& layout_;
    int step_;
    FrameJob const& job_;
    Memory& memory_;
};

} // namespace wirespeed::cpu
