#pragma once

#include "runtime/gpu/driver.hpp"

#include <string>
#include <vector>

namespace wirespeed::gpu {

/// A stream, and the memory on the card that its frames use one after another.
struct Lane {
    std::string name;
    std::unique_ptr<Stream> stream;
    Buffer arena;
};

/// A stream that fetches a frame while the lanes are busy with those before it. A lane reads it where it lands.
struct CopyStream {
    std::unique_ptr<Stream> stream;
    std::unique_ptr<Event> arrived;
    std::unique_ptr<Event> taken; ///< by a lane, so that the next may land
    Buffer landing;
};

/// The lanes of a card, as many as its memory budget has room for. One thread at a time may use it.
class Lanes {
  public:
    Lanes(Driver& driver, GpuSettings const& settings);

    /// The largest arena that the budget and the card allow.
    std::size_t room() const;

    /// The next lane in turn, with an arena of `bytes` or more. Refuses more than `room()`, naming the budget needed.
    Lane& take(std::size_t bytes);

    /// The next in turn, with room for `bytes`. Null if there are none, or if the budget is better spent on arenas like
    /// that of `lane`.
    CopyStream* take_copy_stream(std::size_t bytes, Lane const& lane);

    /// Gives the arenas back if there is a budget, so that something else can be allocated within it.
    void make_way();

    /// Keeps at least this much of the budget for the frames' ResultBuffers.
    void set_aside(std::size_t bytes) { set_aside_ = std::max(set_aside_, bytes); }

  private:
    // These count the copy streams' landings among the arenas.

    /// For all the arenas together.
    std::size_t budgeted() const;
    std::size_t arena_bytes() const;
    std::size_t other_bytes() const { return driver_.held_bytes() + set_aside_ - arena_bytes(); }
    void release_arenas();

    Driver& driver_;
    std::optional<std::size_t> budget_;
    std::size_t set_aside_ = 0;
    std::vector<Lane> lanes_;
    std::size_t turn_ = 0;
    std::vector<CopyStream> copy_streams_;
    std::size_t copy_turn_ = 0;
};

} // namespace wirespeed::gpu
