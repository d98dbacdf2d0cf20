#pragma once

#include "core/matrix.hpp"
#include "detector/cells.hpp"
#include "steps/anode_plan.hpp"

#include <complex>
#include <vector>

/// Each stage as its definition has it, in double precision and with no thought for speed.
namespace wirespeed::test {

/// Each row less its median.
/// \param adc  NaN where it is masked, which gives zero
Matrix<double> centre_slowly(Matrix<double> adc);

/// Band-limited interpolation to `length` ticks, of rows that are padded with zeros to span the same time.
Matrix<double> resample_slowly(Matrix<double> const& rows, int length, TickRatio ratio);

/// The spectra in time of a plane's deconvolved rows, at every frequency, without the delay.
Matrix<std::complex<double>> deconvolve_slowly(AnodePlan const& anode, int plane, Matrix<double> const& centred,
                                               int length);

/// The first `ticks` of the filtered and delayed rows.
Matrix<double> filter_slowly(AnodePlan const& anode, Matrix<std::complex<double>> const& spectra,
                             TimeFilter const& filter, int ticks);

/// `waveforms` has a whole number of slices.
Matrix<double> rebin_slowly(Matrix<double> const& waveforms, Rebin rebin);

/// Each row's.
/// \param slices  NaN where they are masked
/// \param statuses  each row's rules::RowStatus
std::vector<double> thresholds_slowly(Matrix<double> const& slices, std::vector<int> const& statuses,
                                      ThresholdRule const& rule);

/// A row's noise, from the geometric mean of the sizes of its slices that are neither masked nor near a tight one.
double gauge_slowly(std::span<double const> slices, std::span<double const> tight, std::span<double const> masked);

/// 1 where both other planes are tight in some cell of the row.
Matrix<double> coincide_slowly(std::vector<Cell> const& cells, PerPlane<Matrix<double>> const& tight, int plane);

/// \param masked  1 for each slice that is
Matrix<double> apply_slowly(Matrix<double> const& gauss, Matrix<double> const& rois, Matrix<double> const& masked,
                            Rebaselining const& rule);

/// What the refinement starts from, for one plane.
struct RefinedSlices {
    Matrix<double> gauss;
    Matrix<double> rois;
    Matrix<double> masked;
    double unit; ///< the plane's noise
};

/// The correction of each slice, or 0 outside the ROIs.
Matrix<double> refine_slowly(RefinedSlices const& plane, int anchor_slices, NetworkUse const& network);

/// Less the corrections, which run straight from the middle of one slice of an ROI to that of the next.
Matrix<double> correct_slowly(Matrix<double> gauss, Matrix<double> const& rois, Matrix<double> const& corrections);

double lower_median(std::span<double const> values);

/// Those that are not NaN.
std::vector<double> unmasked_values(std::span<double const> values);

} // namespace wirespeed::test
