#pragma once

#include "core/buffer.hpp"
#include "core/matrix.hpp"
#include "core/recent_cache.hpp"
#include "core/threads.hpp"
#include "network/model.hpp"
#include "network/schedule.hpp"
#include "runtime/cpu/convolution.hpp"
#include "runtime/cpu/narrow_convolution.hpp"

#include <map>
#include <memory>
#include <vector>

namespace wirespeed::cpu {

struct NetworkMemory {
    /// One thread's.
    struct Tiles {
        Buffer input;
        Buffer output;
        Buffer spare;
    };

    Buffer arena; ///< floats, or else Bfloats
    std::vector<Tiles> tiles;
};

/// A model, ready to run on images of any size. Thread-safe, given separate memory.
class Network {
  public:
    /// \param choices  for our own loops. It takes the first that the processor has and that suits every layer, and
    ///                 oneDNN if there is none.
    explicit Network(std::shared_ptr<Model const> model, std::vector<Instructions> const& choices = {});

    Model const& model() const { return *model_; }
    int bits() const { return bits_; }

    /// Makes room for an image of rows by slices, and says where its input and its logits lie in the arena.
    std::shared_ptr<Schedule const> prepare(Extent image, NetworkMemory& memory) const;

    /// Gives one row of the input, as [channel][pixel].
    void put_row(Schedule const& schedule, NetworkMemory& memory, int row, MatrixView<float const> channels) const;
    void run(Schedule const& schedule, NetworkMemory& memory, Threads& threads) const;
    void get_logits(Schedule const& schedule, NetworkMemory const& memory, int row, std::span<float> logits) const;

  private:
    std::shared_ptr<Model const> model_;
    Program program_;
    std::map<std::size_t, TileConvolution> convolutions_; ///< by step
    std::vector<NarrowConvolution> narrow_steps_;         ///< all, or none
    int bits_ = 32;
    mutable RecentCache<Extent, Schedule const> schedules_{16};
};

} // namespace wirespeed::cpu
