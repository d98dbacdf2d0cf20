#pragma once

#include "runtime/gpu/kernels/tensor_arguments.hpp"

namespace wirespeed::gpu {

struct FeatureSource {
    Pitched slices; ///< or one column, of the rows' noise
    int kind;
    int is_relative;
    float scale;
};

/// One octet of the network's input.
struct FeaturePass {
    FeatureSource sources[octet_size]; // NOLINT(modernize-avoid-c-arrays)
    Pitched tight;
    Pitched seen;
    Pitched masked;
    Offset reports;
    Offset unit;
    Tensor input;
    int has_unit;
    int count;
    int first_channel;
    int slices;
};

enum { features_per_thread = 4 }; ///< pixels

DECLARE_KERNEL(write_features, FeaturePass);

/// A PlacedLogits from `first_row` onwards.
struct LogitPass {
    Tensor tensor;
    Pitched target; ///< a mask, or floats
    int block;
    float inverse_block;
    int row_step;
    int slice_step;
    int first_row;
    int slices;
    float cut;
};

DECLARE_KERNEL(cut_logits, LogitPass);
DECLARE_KERNEL(copy_logits, LogitPass);

} // namespace wirespeed::gpu
