#pragma once

#include "core/buffer.hpp"
#include "core/recent_cache.hpp"
#include "core/threads.hpp"
#include "network/model.hpp"
#include "network/schedule.hpp"
#include "runtime/cpu/convolution.hpp"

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

    Buffer arena; ///< floats
    std::vector<Tiles> tiles;
};

/// A model, ready to run on images of any size. Thread-safe, given separate memory.
class Network {
  public:
    explicit Network(std::shared_ptr<Model const> model);

    Model const& model() const { return *model_; }

    /// Makes room for an image of rows by slices, and says where its input and its logits lie in the arena.
    std::shared_ptr<Schedule const> prepare(Extent image, NetworkMemory& memory) const;

    void run(Schedule const& schedule, NetworkMemory& memory, Threads& threads) const;

  private:
    std::shared_ptr<Model const> model_;
    Program program_;
    std::map<std::size_t, TileConvolution> convolutions_; ///< by step
    mutable RecentCache<Extent, Schedule const> schedules_{16};
};

} // namespace wirespeed::cpu
