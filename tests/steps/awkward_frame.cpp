#include "steps/awkward_frame.hpp"

#include "support/support.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace wirespeed::test {
namespace {

constexpr int mostly_masked_row = 20;

void add_spans(auto const& is_masked, auto& spans)
{
    for (int tick = 0; tick < std::ssize(is_masked); ++tick) {
        if (is_masked[tick] != 0 && (tick == 0 || is_masked[tick - 1] == 0)) {
            spans.push_back({tick, tick});
        }
        if (is_masked[tick] != 0) {
            ++spans.back().end;
        }
    }
}

} // namespace

AwkwardFrame::AwkwardFrame(int rows, int ticks, Storage storage, bool has_masks) : masked_(rows + 3, ticks)
{
    std::vector<int>& sources = job_.source_rows;
    sources.resize(masked_.rows());
    std::iota(sources.begin(), sources.end(), 0);
    std::ranges::shuffle(sources, std::mt19937(ticks));
    sources.resize(rows);
    sources[5] = sources.back() = -1;

    Matrix<std::int16_t> adc = (storage == Storage::packed ? packable_adc : toy_adc)(masked_.rows(), ticks, ticks);
    add_faults(adc);
    if (storage == Storage::packed) {
        packed_.emplace(adc.view(), [&](int first_row, int tick, int count) {
            bool const is_missing = has_masks && first_row == 0 && tick <= ticks / 3 && ticks / 3 < tick + count;
            for (int row = 0; is_missing && row < Packet::rows; ++row) {
                std::ranges::fill(masked_[row].subspan(tick, count), 1);
            }
            return is_missing;
        });
    }
    if (has_masks) {
        add_masks();
    }
    store(adc, storage);
    job_.adc = packed_ ? Adc(packed_->samples) : Adc(samples_);
}

// A dead row, a noisy one, and noise that all share, with a burst in it.
void AwkwardFrame::add_faults(Matrix<std::int16_t>& adc) const
{
    std::mt19937 random(adc.columns());
    for (int tick = 0; tick < adc.columns(); ++tick) {
        int const shared = static_cast<int>(random() % 15) + (tick % 200 > 190 ? 150 : 0);
        for (int row = 0; row < adc.rows(); ++row) {
            adc[row][tick] = static_cast<std::int16_t>(adc[row][tick] + shared * (row % 3 + 2) / 3);
        }
        adc[job_.source_rows[9]][tick] = 700;
        adc[job_.source_rows[50]][tick] = static_cast<std::int16_t>(random() % 400);
    }
}

void AwkwardFrame::add_masks()
{
    int const ticks = masked_.columns();
    std::mt19937 random(ticks);
    job_.masked.starts = {0};
    for (int row = 0; int const source : job_.source_rows) {
        auto const mask = [&](int first, int count) {
            std::ranges::fill(masked_[source].subspan(first, std::min(count, ticks - first)), 1);
        };
        if (row == mostly_masked_row) {
            mask(7, ticks);
        } else if (row >= 76 && source >= 0) { // nearly all of a board at once
            mask(ticks / 2, row % 8 != 0 ? 37 : 0);
        } else if (row % 3 == 0) {
            for (int const count : {1, 33, ticks / 4}) {
                mask(row % 2 == 0 ? static_cast<int>(random() % ticks) : 0, count);
            }
        }
        if (source >= 0) {
            add_spans(masked_[source], job_.masked.spans);
        }
        job_.masked.starts.push_back(static_cast<int>(job_.masked.spans.size()));
        ++row;
    }
}

void AwkwardFrame::store(Matrix<std::int16_t> const& adc, Storage storage)
{
    int const rows = adc.rows();
    int const ticks = adc.columns();
    bool const is_float = storage == Storage::c_float || storage == Storage::fortran_float;
    bool const is_fortran = storage == Storage::fortran_int16 || storage == Storage::fortran_float;
    int const gap = ticks % 2 * 3;
    samples_ = {nullptr,
                is_float ? SampleType::float32 : SampleType::int16,
                rows,
                ticks,
                is_fortran ? 1 : ticks + gap,
                is_fortran ? rows + gap : 1};
    std::size_t const size = (rows - 1) * samples_.row_stride + (ticks - 1) * samples_.tick_stride + 1;
    integers_.resize(size, 30000);
    floats_.resize(size, NAN);
    samples_.data = is_float ? static_cast<void const*>(floats_.data()) : integers_.data();
    for (int row = 0; row < rows; ++row) {
        for (int tick = 0; tick < ticks; ++tick) {
            if (std::size_t const at = row * samples_.row_stride + tick * samples_.tick_stride;
                masked_[row][tick] == 0) {
                integers_[at] = adc[row][tick];
                floats_[at] = 0.937F * static_cast<float>(adc[row][tick]) + std::sin(static_cast<float>(at));
            }
        }
    }
}

FrameJob AwkwardFrame::job(Taps* dump) const
{
    FrameJob job = job_;
    job.dump = dump;
    return job;
}

std::vector<int> AwkwardFrame::statuses(AnodePlan::Plane const& plane) const
{
    std::vector<int> result;
    for (int row = plane.first_row; row < plane.first_row + plane.rows; ++row) {
        bool const is_masked = row == mostly_masked_row && !job_.masked.spans.empty();
        result.push_back(job_.source_rows[row] < 0 ? rules::row_absent
                                                   : (is_masked ? rules::row_masked : rules::row_live));
    }
    return result;
}

Matrix<double> AwkwardFrame::samples(AnodePlan::Plane const& plane) const
{
    Matrix<double> adc(plane.rows, samples_.ticks);
    std::vector<int> const status = statuses(plane);
    for (int row = 0; row < adc.rows(); ++row) {
        int const source = job_.source_rows[plane.first_row + row];
        for (int tick = 0; status[row] == rules::row_live && tick < adc.columns(); ++tick) {
            adc[row][tick] = masked_[source][tick] != 0 ? NAN : samples_.at(source, tick);
        }
    }
    return adc;
}

} // namespace wirespeed::test
