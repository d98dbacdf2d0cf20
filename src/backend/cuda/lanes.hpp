#pragma once

#include "backend/backend.hpp"
#include "backend/cuda/runtime.hpp"

#include <string>
#include <vector>

namespace wirespeed::cuda {

/// A stream, and the memory on the card that its frames use one after another.
struct Lane {
    std::string name;
    Stream stream = new_stream();
    Buffer arena;
};

/// A stream that fetches a frame while the lanes are busy with those before it.
struct Copier {
    Stream stream = new_stream();
    Buffer landing;
    DeviceEvent arrived = new_event();
    DeviceEvent taken = new_event(); ///< by a lane, so that the next may land
};

/// The lanes of the current card, as many as its memory budget has room for. One thread at a time may use it.
class Lanes {
  public:
    /// \param overhead  bytes that the driver and NVIDIA's libraries take by themselves
    Lanes(std::string const& device, GpuSettings const& settings, std::size_t overhead);

    /// The largest arena that the budget allows.
    std::size_t room() const;

    /// The next lane in turn, with an arena of `bytes` or more. Refuses more than `room()`, naming the budget needed.
    Lane& take(std::size_t bytes);

    /// The next in turn, with room for `bytes`; null if there are none. It may lessen `room()`.
    Copier* take_copier(std::size_t bytes);

    /// Gives the arenas back if there is a budget, so that something else can be allocated within it.
    void make_way();

  private:
    std::size_t arena_bytes() const;
    std::size_t other_bytes() const { return overhead_ + allocated_bytes() - arena_bytes(); }
    void release_arenas();

    std::optional<std::size_t> budget_;
    std::size_t overhead_;
    std::vector<Lane> lanes_;
    std::size_t turn_ = 0;
    std::vector<Copier> copiers_;
    std::size_t copier_turn_ = 0;
};

} // namespace wirespeed::cuda
