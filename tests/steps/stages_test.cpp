// One list of cases for every back end. Each stage is compared with its slow version, fed with the back end's own
// previous stage, so that a flipped threshold does not spread.

#include "runtime/devices.hpp"
#include "steps/awkward_frame.hpp"
#include "steps/chain.hpp"
#include "steps/slow_stages.hpp"
#include "steps/toy_models.hpp"
#include "support/slow_network.hpp"
#include "support/support.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace wirespeed::test {
namespace {

struct Case {
    int ticks;
    Storage storage;
    std::string preset;
    std::string model;
    TickRatio ratio;
    bool has_masks = false;
};

std::vector<Case> cases()
{
    return {
        {1, Storage::c_int16, "spng", "paper-running"},
        {2, Storage::fortran_float, "robust", "residual"},
        {7, Storage::fortran_int16, "spng", "resized-to-match"},
        {127, Storage::c_float, "robust", "tangled"},
        {128, Storage::c_int16, "robust", "wide"},
        {129, Storage::fortran_int16, "spng", "toolkit-running"},
        {250, Storage::c_float, "spng", "paper-running"},
        {301, Storage::c_int16, "robust", "narrow"},
        {350, Storage::fortran_int16, "robust", "mobile", {125, 128}},
        {1101, Storage::c_float, "robust", "mobile"},
        {377, Storage::c_int16, "spng", "paper-running", {125, 128}},
        {404, Storage::fortran_float, "spng", "paper-per-image"}, // a prime number of slices
        {551, Storage::c_int16, "spng", "toolkit-per-image"},     // an odd padded length
        {603, Storage::fortran_int16, "robust", "residual"},
        {2230, Storage::c_int16, "robust", "tangled"}, // masks longer than a vector
        {4301, Storage::fortran_int16, "plain", ""},   // and than a warp
        {4211, Storage::c_float, "spng", "resized-to-match"},
        {3, Storage::packed, "plain", ""},
        {640, Storage::packed, "robust", "narrow"},
        {333, Storage::c_float, "spng", "paper-running", {}, true},
        {500, Storage::fortran_int16, "plain", "", {125, 128}, true},
        {701, Storage::fortran_float, "robust", "narrow", {}, true},
        {1500, Storage::packed, "robust", "residual", {125, 128}, true},
        {2051, Storage::c_int16, "robust", "narrow", {}, true},
        {776, Storage::c_int16, "robust", "plain"},
        {410, Storage::c_int16, "robust", "tiled"},
        {905, Storage::c_float, "robust", "gauged", {}, true},
        {9, Storage::c_int16, "robust", "refined"},
        {1203, Storage::c_int16, "robust", "refined", {}, true},
    };
}

struct Target {
    std::string device;
    Precision precision;
};

template <class Rule>
Matrix<double> combined(Matrix<double> a, Matrix<double> const& b, Rule const& rule)
{
    std::ranges::transform(a.flat(), b.flat(), a.flat().begin(), rule);
    return a;
}

Matrix<double> scaled(Matrix<double> const& values, double factor)
{
    return combined(values, values, [=](double value, double /*same*/) { return factor * value; });
}

/// Cut off, or padded with zeros.
Matrix<double> resized(Matrix<double> const& values, Extent extent)
{
    Matrix<double> result(extent.height, extent.width);
    for (int row = 0; row < std::min(values.rows(), extent.height); ++row) {
        std::ranges::copy(values[row].first(std::min(values.columns(), extent.width)), result[row].begin());
    }
    return result;
}

class BackendStages : public testing::TestWithParam<std::tuple<Target, Case>> {
  protected:
    void SetUp() override
    {
        auto const& [target, given] = GetParam();
        if (std::string const obstacle = obstacle_to(target.device); !obstacle.empty()) {
            GTEST_SKIP() << obstacle;
        }
        model_ = given.model.empty() ? nullptr : std::make_shared<Model const>(toy_model(given.model));
        bool const checks_writes = target.precision == Precision::fp32; // the other runs CUDA graphs
        device_ = open_device(
            target.device, {model_, target.precision, std::make_shared<Threads>(), {.checks_writes = checks_writes}});
        anode_ =
            std::make_shared<AnodePlan const>(toy_detector(), 1, given.preset, model_ ? model_->use : NetworkUse());
        plan_ = std::make_shared<Plan const>(anode_, anode_->padded_length(given.ticks, given.ratio), given.ratio);
        ticks_ = static_cast<int>(given.ratio.of(given.ticks));
        backend_ = device_->load(std::make_shared<Chain const>(make_chain(*plan_)));
        workspace_ = device_->new_workspace();
    }

    /// It asks for the rows in an order that mixes the planes.
    Matrix<float> run(FrameJob job)
    {
        std::vector<int> order(anode_->rows);
        std::iota(order.begin(), order.end(), 0);
        std::shuffle(order.begin() + 20, order.end(), std::mt19937(3));
        job.row_order = order;
        backend_->submit(job, *workspace_);
        PackedCharge const packed = backend_->wait(*workspace_);
        reports_.assign(packed.reports.begin(), packed.reports.end());
        EXPECT_TRUE(std::ranges::is_sorted(packed.rois, {}, &Roi::row));

        ChargeFrame frame{
            .info = {.channels = order}, .ticks = ticks_, .charge = {packed.charge.begin(), packed.charge.end()}};
        for (Roi const& roi : packed.rois) {
            frame.rois.push_back({order.at(roi.row), roi.first_tick, roi.ticks});
        }
        return frame.dense();
    }

    Matrix<double> tap(std::string_view stage, int plane) const
    {
        return as_matrix(taps_.at(fmt::format("{}_{}", stage, plane_names[plane])));
    }

    /// 1 for each slice of a row that a masked sample overlaps in time.
    Matrix<double> given_masks(AwkwardFrame const& frame, int plane) const
    {
        Matrix<double> const adc = frame.samples(anode_->planes[plane]);
        Matrix<double> slices(adc.rows(), slice_count(ticks_));
        int const slice_time = ticks_per_slice * plan_->ratio.recorded;
        for (int row = 0; row < adc.rows(); ++row) {
            for (int time = 0; time < std::min(adc.columns() * plan_->ratio.processed, slices.columns() * slice_time);
                 ++time) {
                slices[row][time / slice_time] =
                    std::isnan(adc[row][time / plan_->ratio.processed]) ? 1 : slices[row][time / slice_time];
            }
        }
        return slices;
    }

    /// The given masks and those that the screening has added, in the rows that are live.
    Matrix<double> checked_masks(AwkwardFrame const& frame, int plane) const
    {
        Matrix<double> const given = given_masks(frame, plane);
        Matrix<double> masked = uses_network(plane) ? tap("masked", plane) : given;
        for (int row = 0; uses_network(plane) && row < masked.rows(); ++row) {
            if (statuses_[row] != rules::row_live) {
                EXPECT_EQ(std::ranges::min(masked[row]), 1) << row;
                std::ranges::fill(masked[row], 0);
            } else if (anode_->preset.screening) {
                EXPECT_TRUE(std::ranges::equal(masked[row], given[row], std::greater_equal())) << row;
            } else {
                EXPECT_TRUE(std::ranges::equal(masked[row], given[row])) << row;
            }
        }
        return masked;
    }

    /// Only the median has a slow version. conditioning_test.cpp judges the other steps by their effects.
    void check_conditioning(AwkwardFrame const& frame, int plane)
    {
        AnodePlan::Plane const& rows = anode_->planes[plane];
        Matrix<double> const adc = frame.samples(rows);
        Matrix<double> const conditioned = tap("conditioned", plane);
        bool const screens = anode_->preset.screening.has_value();
        if (!screens) {
            EXPECT_LT(relative_error(conditioned, centre_slowly(adc)), 1e-5);
        }
        statuses_ = frame.statuses(rows);
        for (int row = 0; row < rows.rows; ++row) {
            int const status = reports_[rows.first_row + row].status;
            bool const is_faulty = rows.first_row + row == 9 || rows.first_row + row == 50;
            bool const may_seem_noisy = ticks_ <= 1024 && status == rules::row_noisy; // pulses fill a short row
            EXPECT_TRUE(status == statuses_[row] || (screens && (is_faulty || may_seem_noisy)))
                << row << " is " << status;
            statuses_[row] = status;
            EXPECT_TRUE(std::ranges::equal(conditioned[row], adc[row], [&](double found, double given) {
                return status == rules::row_live && !std::isnan(given) ? std::isfinite(found) : found == 0;
            })) << row;
        }
        EXPECT_TRUE(!screens || ticks_ < 600 ||
                    (reports_[9].status == rules::row_dead && reports_[50].status == rules::row_noisy));
    }

    /// An input as the network should get it.
    Matrix<double> feature_from(Matrix<double> const& values, NetworkInput const& input, int plane) const
    {
        if (!input.is_relative) {
            return scaled(values, input.scale);
        }
        Matrix<double> const relative = scaled(values, input.scale / tap("unit", plane)[0][0]);
        return combined(relative, relative,
                        [](double value, double /*same*/) { return value / std::sqrt(1 + std::abs(value) / 4); });
    }

    /// The devices take the bits of a float for its logarithm, which is up to 6 % out.
    void check_noise(Matrix<double> const& slices, Matrix<double> const& masked, std::size_t index, int plane) const
    {
        Matrix<double> const tight = tap("tight", plane);
        Matrix<double> const first_slices = tap("slices", plane);
        Matrix<double> noises(1, slices.rows());
        std::vector<double> live;
        for (int row = 0; row < slices.rows(); ++row) {
            noises[0][row] = gauge_slowly(slices[row], tight[row], masked[row]);
            if (statuses_[row] == rules::row_live) {
                live.push_back(gauge_slowly(first_slices[row], tight[row], masked[row]));
            }
        }
        EXPECT_NEAR(tap("unit", plane)[0][0] / lower_median(live), 1, 0.06);
        Matrix<double> const expected = feature_from(noises, model_->use.inputs[index], plane);
        Matrix<double> const found = tap(fmt::format("feature{}", index), plane);
        for (int row = 0; row < slices.rows(); ++row) {
            EXPECT_NEAR(found[0][row], expected[0][row], 0.06 * expected[0][row]) << index << ", row " << row;
        }
    }

    void check_filters(Matrix<double> const& masked, int plane) const
    {
        constexpr double tolerance = 2e-5;
        Matrix<double> const centred = tap("conditioned", plane);
        auto const spectra = deconvolve_slowly(
            *anode_, plane,
            plan_->ratio == TickRatio() ? centred : resample_slowly(centred, plan_->length, plan_->ratio),
            plan_->length);
        std::map<std::string, Matrix<double>> waveforms;
        for (auto const& [name, filter] : anode_->preset.planes[plane].filters) {
            waveforms[name] = filter_slowly(*anode_, spectra, filter, ticks_per_slice * slice_count(ticks_));
            EXPECT_LT(relative_error(tap(name, plane), resized(waveforms[name], {spectra.rows(), ticks_})), tolerance)
                << name;
        }
        EXPECT_LT(relative_error(tap("slices", plane), rebin_slowly(waveforms["wiener"], anode_->preset.tight_rebin)),
                  tolerance);
        for (std::size_t index = 0; uses_network(plane) && index < model_->use.inputs.size(); ++index) {
            if (NetworkInput const& input = model_->use.inputs[index]; input.is_noise) {
                check_noise(rebin_slowly(waveforms[input.stage], input.rebin), masked, index, plane);
            } else if (!input.is_mask()) {
                Matrix<double> const expected =
                    feature_from(rebin_slowly(waveforms[input.stage], input.rebin), input, plane);
                EXPECT_LT(relative_error(tap(fmt::format("feature{}", index), plane), expected), tolerance) << index;
            }
        }
    }

    /// Only a value within rounding of its cut may fall on either side.
    static void check_cut(std::span<double const> values, double cut, std::span<double const> mask)
    {
        for (std::size_t slice = 0; slice < values.size(); ++slice) {
            if (std::abs(values[slice] - cut) > 1e-5 * std::abs(cut)) {
                ASSERT_EQ(mask[slice] != 0, values[slice] > cut) << "slice " << slice;
            }
        }
    }

    void check_threshold(Matrix<double> const& masked, int plane) const
    {
        Matrix<double> const slices = tap("slices", plane);
        Matrix<double> const tight = tap("tight", plane);
        std::vector<double> const levels = thresholds_slowly(
            combined(slices, masked, [](double value, double mask) { return mask != 0 ? NAN : value; }), statuses_,
            anode_->preset.planes[plane].threshold);
        for (int row = 0; row < slices.rows(); ++row) {
            double const level = levels[row];
            check_cut(slices[row], level, tight[row]);
            EXPECT_NEAR(reports_[anode_->planes[plane].first_row + row].threshold, level,
                        1e-6 * (std::abs(level) + std::ranges::max(slices[row]) - std::ranges::min(slices[row])));
        }
    }

    void check_coincidence(int plane) const
    {
        std::vector<Cell> const cells =
            find_cells(toy_detector().anode(1).wires, toy_detector().anode(1).planes, anode_->preset.cell_offset);
        PerPlane<Matrix<double>> const tight = {tap("tight", 0), tap("tight", 1), tap("tight", 2)};
        Matrix<double> const seen = coincide_slowly(cells, tight, plane);
        EXPECT_TRUE(tap("mp3", plane) == combined(seen, tight[plane], std::multiplies()));
        EXPECT_TRUE(tap("mp2", plane) == combined(seen, tight[plane], std::greater()));
        EXPECT_TRUE(ticks_ < 200 || std::ranges::count(seen.flat(), 1) > 0) << "the case is too quiet to test anything";
    }

    void check_network(int plane) const
    {
        Matrix<double> const probability = tap("probability", plane);
        Extent const image{probability.rows(), probability.columns()};
        Planes features;
        for (NetworkInput const& input : model_->use.inputs) {
            Matrix<double> const dumped = input.is_mask() ? scaled(tap(input.stage, plane), input.scale)
                                                          : tap(fmt::format("feature{}", features.size()), plane);
            Matrix<double> feature = resized(dumped, image);
            for (int row = 0; input.is_noise && row < image.height; ++row) {
                std::ranges::fill(feature[row], dumped[0][row]);
            }
            features.push_back(resized(feature, model_->graph.fitting_extent(image)));
        }
        EXPECT_LT(relative_error(probability, resized(evaluate_slowly(model_->graph, features), image)),
                  device_->network_bits() == 16 ? 1e-2 : 2e-5);
        Matrix<double> const rois = tap("roi", plane);
        for (int row = 0; row < image.height; ++row) {
            bool const is_silenced = anode_->preset.screening && statuses_[row] != rules::row_live;
            check_cut(probability[row], is_silenced ? 2 : model_->cut, rois[row]);
        }
    }

    /// Returns "gauss" with the corrections taken off.
    Matrix<double> check_refinement(int plane) const
    {
        RefinedSlices const slices{scaled(tap("feature0", plane), 1.0 / model_->use.inputs[0].scale), tap("roi", plane),
                                   tap("masked", plane), tap("unit", plane)[0][0]};
        Matrix<double> const found = tap("correction", plane);
        int const anchor_slices = anode_->preset.planes[plane].rebaselining.anchor_slices;
        EXPECT_LT(relative_error(found, refine_slowly(slices, anchor_slices, model_->use)),
                  device_->network_bits() == 16 ? 1e-2 : 2e-5);
        EXPECT_TRUE(ticks_ < 200 || std::ranges::count(slices.rois.flat(), 1) > 100) << "too few ROIs to test anything";
        return correct_slowly(tap("gauss", plane), slices.rois, found);
    }

    void check_charge(Matrix<float> const& charge, Matrix<double> const& masked, int plane) const
    {
        AnodePlan::Plane const& rows = anode_->planes[plane];
        Matrix<double> found(rows.rows, ticks_);
        std::ranges::copy(charge.view().row_range(rows.first_row, rows.rows).flat(), found.flat().begin());
        bool const is_refined = uses_network(plane) && !model_->use.refinement.empty();
        Matrix<double> const gauss = is_refined ? check_refinement(plane) : tap("gauss", plane);
        Matrix<double> const expected =
            apply_slowly(gauss, tap("roi", plane), masked, anode_->preset.planes[plane].rebaselining);
        Matrix<double> const misses = combined(found, expected, [](double a, double b) { return std::abs(a - b); });
        EXPECT_LE(std::ranges::max(misses.flat()), 2e-6 * std::ranges::max(gauss.flat()));
    }

    bool uses_network(int plane) const { return anode_->preset.planes[plane].rois == RoiSource::network; }

    std::shared_ptr<Model const> model_;
    std::unique_ptr<Device> device_;
    std::shared_ptr<AnodePlan const> anode_;
    std::shared_ptr<Plan const> plan_;
    std::unique_ptr<Backend> backend_;
    std::unique_ptr<Workspace> workspace_;
    int ticks_ = 0;
    Taps taps_;
    std::vector<RowReport> reports_;
    std::vector<int> statuses_; ///< of the plane that is being checked
};

TEST_P(BackendStages, MatchTheirSlowVersions)
{
    auto const& given = std::get<Case>(GetParam());
    AwkwardFrame const frame(anode_->rows, given.ticks, given.storage, given.has_masks);
    Matrix<float> const charge = run(frame.job(&taps_));
    for (int plane = 0; plane < plane_count; ++plane) {
        SCOPED_TRACE(plane_names[plane]);
        check_conditioning(frame, plane);
        Matrix<double> const masked = checked_masks(frame, plane);
        check_filters(masked, plane);
        check_threshold(masked, plane);
        if (uses_network(plane)) {
            check_coincidence(plane);
            check_network(plane);
        } else {
            EXPECT_TRUE(tap("roi", plane) == tap("tight", plane));
        }
        check_charge(charge, masked, plane);
    }
    for (int repeat = 0; repeat < (device_->name().starts_with("cuda") ? 28 : 2); ++repeat) {
        EXPECT_TRUE(run(frame.job(nullptr)) == charge) << "without taps, in a used workspace, and once recorded";
    }
}

std::string case_name(testing::TestParamInfo<BackendStages::ParamType> const& info)
{
    auto const& [target, given] = info.param;
    return fmt::format("{}_{}_{}_ticks", target.device, target.precision == Precision::fp32 ? "fp32" : "auto",
                       given.ticks);
}

INSTANTIATE_TEST_SUITE_P(InBfloats, BackendStages,
                         testing::Combine(testing::Values(Target{"cpu", Precision::automatic}),
                                          testing::Values(Case{8, Storage::c_int16, "robust", "plain"},
                                                          Case{776, Storage::c_int16, "robust", "plain"})),
                         case_name);

INSTANTIATE_TEST_SUITE_P(
    Each, BackendStages,
    testing::Combine(testing::Values(Target{"cpu", Precision::fp32}, Target{"cuda", Precision::fp32},
                                     Target{"cuda", Precision::automatic}, Target{"opencl", Precision::fp32}),
                     testing::ValuesIn(cases())),
    case_name);

} // namespace
} // namespace wirespeed::test
