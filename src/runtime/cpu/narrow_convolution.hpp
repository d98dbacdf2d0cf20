#pragma once

#include "core/buffer.hpp"
#include "network/program.hpp"
#include "network/schedule.hpp"
#include "runtime/cpu/strip_loops.hpp"

#include <vector>

namespace wirespeed::cpu {

/// A convolution of few channels, by our own loops. It reads and writes its tensors in place, with its addend and its
/// activation. Through oneDNN, such layers spend as long on copies as on sums.
class NarrowConvolution {
  public:
    static bool suits(Program const& program, Program::Step const& step, Instructions instructions);

    NarrowConvolution(layer::Convolution const& layer, Instructions instructions);

    /// Makes one row of the step's output. Thread-safe, given separate `scratch`.
    /// \param arena  floats, or else Bfloats
    void run(Schedule::Step const& step, int y, Buffer const& arena, Buffer& scratch) const;

  private:
    /// A layer of under 16 channels makes several pixels at once. Its loop takes such a *group* for one pixel of 16.
    int group_pixels_;
    int channels_; ///< of a group
    int pitch_;    ///< elements of the input, from one group to the next
    int reach_;    ///< elements of one row of the input that a group reads
    int per_word_; ///< elements
    StripLoop loop_;
    Extent kernel_;
    Extent stride_;
    Extent padding_;
    Buffer weights_; ///< [row of the kernel][word][channel][element of the word]
    std::vector<float> bias_;
};

} // namespace wirespeed::cpu
