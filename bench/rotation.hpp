#pragma once

#include "engine/processor.hpp"
#include "files/frame_reader.hpp"

#include <filesystem>
#include <variant>
#include <vector>

namespace wirespeed::bench {

/// A few frames in memory for a stream to take turns among, so that no cache holds the next.
class Rotation {
  public:
    struct Recipe {
        std::filesystem::path input;
        int variants = 4; ///< copies of the first frame, each shifted in time; or the first records of a raw file

        // These are for arrays alone.
        int lengthen = 1; ///< times that the frame is repeated in time
        int lengths = 1;  ///< if above 1, there are frames of so many lengths, in steps of two about the input's
        bool c_order = false;
    };

    /// \param memory  holds the samples
    Rotation(Recipe const& recipe, Processor const& processor, std::pmr::memory_resource* memory);

    int size() const { return static_cast<int>(frames_.size()); }
    PendingFrame submit(int index, Processor& processor) const;

  private:
    struct Frame {
        FrameInfo info;
        std::variant<Samples, PackedSamples> samples;
    };

    void add_shifted(DenseFrame const& frame, Recipe const& recipe, std::pmr::memory_resource* memory);
    void add_packed(raw::Record const& record, std::pmr::memory_resource* memory);

    std::vector<Buffer> storage_;
    std::vector<Frame> frames_;
};

} // namespace wirespeed::bench
