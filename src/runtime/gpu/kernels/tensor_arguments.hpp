#pragma once

#include "runtime/gpu/kernels/arguments.hpp"

/// A network's tensors, as kernels see them.
namespace wirespeed::gpu {

/// A network's channels come in eights, so that kernels move whole vectors.
enum { octet_size = 8 };

/// The next four are a PlacedTensor, a Resampling, a PlacedSource and an Activation.
struct Tensor {
    Offset start;
    int height;
    int width;
    int channels;
};

enum { as_stored, by_max_pool, by_nearest, by_bilinear, by_bilinear_corners };

struct Source {
    Tensor tensor;
    int resampling;
    int height; ///< once resampled
    int width;
    int top;
    int left;
    int whole_height;
    int whole_width;
    int first_row;
    float row_shrinkage; ///< the whole over the resampled size
    float column_shrinkage;
};

struct Nonlinearity {
    float low;
    float high;
    float slope;
    float offset;
    int gates;
    int is_identity;
};

enum { no_addend, adds_addend, multiplies_by_addend };

/// What every pass of a network ends with: output = nonlinearity(values + addend).
struct Epilogue {
    int combination;
    Source addend;
    Nonlinearity nonlinearity;
    Tensor output;
};

} // namespace wirespeed::gpu
