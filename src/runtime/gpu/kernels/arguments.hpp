#pragma once

/// What the host gives kernels. Files named "arguments" are read as C++, as CUDA and as OpenCL C, which allows no bool
/// and no size_t in them. Places are in the arena, unless a comment says that they are in the kernel's other buffer.
namespace wirespeed::gpu {

// NOLINTBEGIN(modernize-use-using)

/// Bytes from the start of a buffer.
typedef unsigned long Offset;

// NOLINTEND(modernize-use-using)

/// A [row][column] array.
struct Pitched {
    Offset start;
    Offset pitch; ///< bytes from one row to the next
    int rows;
    int columns;
};

/// What changes from frame to frame. It is kept out of the arguments, so that recorded launches can be run again.
struct FrameHeader {
    Pitched samples; ///< as they came: a row of it is a tick if they are in Fortran order
    Offset result;   ///< in its ResultBuffer
    int packets;
};

/// A Packet, once its bytes are on the card.
struct PlacedPacket {
    unsigned first_word; ///< of four bytes, from the start of the samples
    int first_row;
    int first_tick;
    int ticks;
};

/// Where a FrameJob's header and lists are.
struct FrameLists {
    Offset header;
    Offset source_rows;
    Offset row_order;
    Offset span_starts;
    Offset spans;
    Offset packets;
};

/// DECLARE_KERNEL(name, Arguments) ties a kernel to the struct that it takes. The host launches it as `gpu::name`, and
/// KERNEL(name) defines it. A launch or a definition that does not match the declaration does not compile, and in CUDA
/// neither does a kernel that is declared but not defined.
#if defined(__OPENCL_VERSION__)
#define DECLARE_KERNEL(name, Arguments) typedef Arguments name##_arguments
#elif defined(__CUDACC__)
#define DECLARE_KERNEL(name, Arguments)                                                                                \
    using name##_arguments = Arguments;                                                                                \
    static __global__ void name(char*, char*, __grid_constant__ Arguments const);                                      \
    static cuda::KernelEntry const name##_entry(#name, sizeof(WIRESPEED_ELEMENT), reinterpret_cast<void const*>(&name))
#else
template <class Arguments>
struct Kernel {
    char const* name;
};
// NOLINTNEXTLINE(bugprone-macro-parentheses): they are a type and a name
#define DECLARE_KERNEL(name, Arguments) inline constexpr Kernel<Arguments> name = {#name}
#endif

} // namespace wirespeed::gpu
