// The shared kernels, with tensors of floats.
#define WIRESPEED_ELEMENT float

#include "backend/gpu/kernels/centre.cl"
#include "backend/gpu/kernels/charge.cl"
#include "backend/gpu/kernels/condition.cl"
#include "backend/gpu/kernels/infer.cl"
#include "backend/gpu/kernels/masks.cl"
#include "backend/gpu/kernels/moments.cl"
#include "backend/gpu/kernels/pointwise.cl"
#include "backend/gpu/kernels/spectra.cl"
