#pragma once

#include "core/fft.hpp"
#include "runtime/gpu/driver.hpp"
#include "runtime/gpu/kernels/fft_arguments.hpp"

#include <cstdint>
#include <vector>

namespace wirespeed::gpu {

class Recorder;

/// The tables of a complex transform that one block does in its shared memory, with kernels/fft.cl. A step's kernel can
/// then multiply and transform in one pass over the card's memory, where a library would take three or more.
class BlockFft {
  public:
    explicit BlockFft(int length);

    /// For a real signal, whose samples it takes in pairs.
    static BlockFft for_real(int length) { return BlockFft(length % 2 == 0 ? length / 2 : 0); }

    /// Whether a block can hold `batch` of them. It never can if the length has a prime factor above 7.
    bool fits(CardFacts const& card, int batch = 1) const;
    std::size_t shared_bytes(int batch = 1) const { return sizeof(Complex) * batch * placed_.pitch; }

    /// Adds its own to a step's.
    std::vector<Bytes> tables(std::vector<Bytes> others = {}) const;
    PlacedFft place(Recorder const& gpu) const;

  private:
    void add_pass(int radix, int span);

    PlacedFft placed_{};
    std::vector<Complex> twiddles_;
    std::vector<std::uint16_t> places_;
};

} // namespace wirespeed::gpu
