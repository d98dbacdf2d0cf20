#pragma once

#include "io/raw/fragment.hpp"
#include "io/raw/fragments.hpp"

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wirespeed::raw {

/// The longest window that becomes one frame: a quarter of a second.
inline constexpr std::uint64_t longest_window_steps = std::uint64_t(1) << 24U;

/// What was wrong with a record's fragments.
struct Damage {
    std::vector<std::string> faults; ///< one for each fragment
    bool has_stray_clock = false;

    void add(Damage const& more);
    /// \param place  goes before each warning
    void warn(std::string_view place) const;
};

/// Some streams of a record, which are read and processed together.
struct RecordPart {
    std::vector<StreamId> streams;
    std::vector<std::int32_t> channels; ///< for each place of each stream; -1 if it is not used, or is another part's
    std::vector<int> fragments;         ///< of those streams, by the order in which they were added
};

/// Where and when the samples of one trigger's fragments belong. It is made from the start of each, so that the rest
/// can be read part by part.
class RecordIndex {
  public:
    struct Window {
        std::uint64_t begin;
        std::uint64_t end;
    };

    explicit RecordIndex(ChannelMap const& map) : map_(map) {}

    /// One that cannot be used is only noted.
    /// \param sequence  overrules the fragment's own
    void add(std::string name, ReadStart const& read, std::optional<int> sequence = {});

    /// Finds the times, once all have been added. Refuses a record that has no usable fragment, or no sound window.
    void settle();

    /// That of all its sequences and formats.
    Window window() const { return window_; }
    Damage const& unusable() const { return unusable_; }

    /// Every channel of each crate that has a usable fragment, shared out by `part_of(channel)`.
    std::map<int, RecordPart> parts(std::function<int(int channel)> const& part_of) const;

    /// \param contents  of each of `part.fragments`; empty for one that could not be read
    PackedFrame index(RecordPart const& part, std::span<Bytes const> contents, Damage& damage) const;

  private:
    struct Usable {
        int position; ///< among all that were added
        std::string name;
        FragmentHead head;
    };

    /// The samples that the frame takes from a format's streams.
    struct Axis {
        std::int64_t first_ns; ///< after the window's begin
        int ticks;
    };

    ChannelMap const& map_;
    Window window_{};
    std::uint64_t trigger_ = 0;
    std::map<Format, Axis> axes_; ///< the first one's first sample gives the frame its time
    std::vector<Usable> usable_;
    Damage unusable_;
};

} // namespace wirespeed::raw
