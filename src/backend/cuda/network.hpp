#pragma once

#include "backend/cuda/convolution.hpp"
#include "core/recent_cache.hpp"
#include "network/model.hpp"
#include "plan/schedule.hpp"

#include <memory>
#include <variant>
#include <vector>

namespace wirespeed::cuda {

/// What one frame in flight needs to run the network, besides the arena.
struct NetworkMemory {
    Cudnn cudnn;
    Buffer scratch;
    Buffer measured; ///< the scales, then the shifts, of a per-image normalisation
};

/// A model on the current card, ready to run on images of any size. Thread-safe, given separate memory.
class Network {
  public:
    /// The network laid out for one size of image.
    struct Sized {
        Schedule schedule;
        std::size_t arena_bytes;
        std::size_t scratch_bytes;
    };

    Network(std::shared_ptr<Model const> model, bool is_half);

    Model const& model() const { return *model_; }
    bool is_half() const { return is_half_; }

    /// Makes room in `memory` for an image of rows by slices.
    std::shared_ptr<Sized const> prepare(Extent image, cudaStream_t stream, NetworkMemory& memory) const;

    void run(Schedule const& schedule, cudaStream_t stream, Arena arena, NetworkMemory const& memory) const;

  private:
    struct Scaling {
        Buffer scale;
        Buffer shift;
        std::optional<float> epsilon; ///< for a per-image normalisation
    };

    std::shared_ptr<Sized> lay_out(Extent image, cudnnHandle_t cudnn) const;

    std::shared_ptr<Model const> model_;
    bool is_half_;
    Program program_;
    std::vector<std::variant<Convolution, Scaling>> steps_;
    int widest_ = 0; ///< channels
    mutable RecentCache<Extent, Sized const> sizes_{16};
};

} // namespace wirespeed::cuda
