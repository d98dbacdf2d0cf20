// Those of the shared kernels that work on tensors, with halves.
#define WIRESPEED_ELEMENT __half

#include "backend/gpu/kernels/infer.cl"
#include "backend/gpu/kernels/moments.cl"
#include "backend/gpu/kernels/pointwise.cl"
