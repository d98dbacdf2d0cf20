#include "sim/induction.hpp"

#include "core/buffer.hpp"
#include "core/check.hpp"
#include "core/simd.hpp"
#include "sim/binned_gaussian.hpp"

namespace wirespeed::sim {
namespace {

using Bins = Induction::Bins;

constexpr int impacts = Induction::impacts;
constexpr int steps = impacts - 1; // in a pitch
constexpr int rows_at_once = 64;

/// The part of a cloud that falls in one wire's strip.
struct Piece {
    BinnedGaussian across; ///< in steps, from the lower edge of the strip of wire 0
    BinnedGaussian in_time;
    float electrons;
    int wire;
    bool rows_descend; ///< as the wires' indices rise
};

/// The file has the lower half of each strip. A charge on the upper edge stays in its own strip, as the mirror has it.
std::vector<double> const& current_at(PlaneResponse const& response, int offset, int impact)
{
    int const from_middle = impact - steps / 2;
    int const strip = from_middle > 0 ? -offset : offset;
    return response.paths[(strip + response.reach()) * (steps / 2 + 1) + steps / 2 - std::abs(from_middle)].current;
}

/// Bin k of `spectrum` goes to place k % 16 of row k / 16.
WIRESPEED_VECTORISED void put_column(std::span<Complex const> spectrum, MatrixView<Bins> target, int column)
{
    for (int row = 0; row < target.rows(); ++row) {
        Bins& bins = target[row][column];
        std::size_t const first = std::min(static_cast<std::size_t>(row) * Bins::count, spectrum.size());
        std::size_t const count = std::min<std::size_t>(Bins::count, spectrum.size() - first);
        bins = {};
#pragma omp simd
        for (std::size_t lane = 0; lane < count; ++lane) {
            bins.real[lane] = spectrum[first + lane].real();
            bins.imag[lane] = spectrum[first + lane].imag();
        }
    }
}

/// `charges` is [impact][tick].
void deposit(Piece const& piece, MatrixView<float> charges, int ticks)
{
    std::array<float, impacts> shares{};
    piece.across.for_bins(piece.wire * steps, (piece.wire + 1) * steps, [&](int bin, float share, float upper) {
        shares[bin - piece.wire * steps] += share - upper;
        shares[bin - piece.wire * steps + 1] += upper;
    });
    if (piece.rows_descend) {
        std::ranges::reverse(shares);
    }
    piece.in_time.for_bins(0, ticks, [&](int tick, float share, float /*upper*/) {
        for (int impact = 0; impact < impacts; ++impact) {
            charges[impact][tick] += piece.electrons * share * shares[impact];
        }
    });
}

WIRESPEED_VECTORISED void add_products(Bins const* charges, Bins const* responses, int count, std::span<Complex> sums)
{
    Bins total{};
    for (int index = 0; index < count; ++index) {
        Bins const& a = charges[index];
        Bins const& b = responses[index];
#pragma omp simd
        for (int lane = 0; lane < Bins::count; ++lane) {
            total.real[lane] += a.real[lane] * b.real[lane] - a.imag[lane] * b.imag[lane];
            total.imag[lane] += a.real[lane] * b.imag[lane] + a.imag[lane] * b.real[lane];
        }
    }
    for (std::size_t lane = 0; lane < sums.size(); ++lane) {
        sums[lane] += Complex(total.real[lane], total.imag[lane]);
    }
}

/// For each row.
std::vector<std::vector<Piece>> cut_up(std::span<Cloud const> clouds, Anode const& anode, int plane, Window window,
                                       double drift_speed)
{
    std::vector<std::vector<Piece>> pieces(anode.planes[plane].rows());
    for (Cloud const& cloud : clouds) {
        BinnedGaussian const in_time((cloud.time - window.start) / window.tick,
                                     cloud.longitudinal_sigma / drift_speed / window.tick, 0);
        if (in_time.end() <= 0 || in_time.first() >= window.ticks) {
            continue;
        }
        WirePlane const& wires = anode.wires.faces[cloud.face][plane];
        std::vector<int> const& rows = anode.planes[plane].row_of_wire[cloud.face];
        bool const rows_descend = rows[0] == (rows[1] + 1) % std::ssize(pieces);
        BinnedGaussian const across(steps * (wires.coordinate(cloud.centre) + 0.5),
                                    steps * cloud.transverse_sigma / wires.pitch());
        for (int wire = std::max(across.first(), 0) / steps; wire * steps < across.end() && wire < wires.size();
             ++wire) {
            pieces[rows[wire]].push_back({across, in_time, static_cast<float>(cloud.electrons), wire, rows_descend});
        }
    }
    return pieces;
}

} // namespace

int Induction::response_ticks(FieldResponse const& field, Electronics const& electronics)
{
    int const samples = std::ranges::max(field.planes, {}, &PlaneResponse::samples).samples();
    return 2 * static_cast<int>(std::ceil((samples * field.period + electronics.duration()) / electronics.tick / 2));
}

Induction::Induction(Anode const& anode, int plane, FieldResponse const& field, Electronics const& electronics,
                     int length)
    : anode_(anode), plane_(plane), reach_(field.planes[plane].reach()), fft_(length),
      responses_(divide_up(fft_.bins(), Bins::count), (2 * reach_ + 1) * impacts)
{
    if (std::ssize(field.planes[plane].paths) != (2 * reach_ + 1) * (steps / 2 + 1)) {
        refuse("the simulator needs a field response with six paths for each wire");
    }
    int const ticks = response_ticks(field, electronics);
    int const samples = static_cast<int>(std::lround(ticks * electronics.tick / field.period));
    auto const shaper = precise_spectrum(electronics.sampled_response(electronics.tick, ticks), ticks);
    Buffer const waveform(sizeof(float) * length);
    Buffer const spectrum(sizeof(Complex) * fft_.bins());
    std::fill_n(waveform.as<float>(), length, 0.F);

    for (int column = 0; column < responses_.columns(); ++column) {
        auto induced =
            precise_spectrum(current_at(field.planes[plane], column / impacts - reach_, column % impacts), samples);
        // Negative, so that collected electrons come out positive.
        std::ranges::transform(shaper, induced, induced.begin(),
                               [&](auto shaping, auto current) { return -field.period / ticks * shaping * current; });
        std::ranges::copy(precise_signal(std::move(induced), ticks), waveform.as<float>());
        fft_.forward(waveform.as<float>(), spectrum.as<Complex>());
        put_column({spectrum.as<Complex>(), spectrum.as<Complex>() + fft_.bins()}, responses_.view(), column);
    }
}

// Rows are convolved in time by transforms, and across the wires directly, a block of them at a time.
Matrix<Complex> Induction::spectra(std::span<Cloud const> clouds, Window window, double drift_speed,
                                   Threads& threads) const
{
    std::vector<std::vector<Piece>> const pieces = cut_up(clouds, anode_, plane_, window, drift_speed);
    Matrix<Complex> result(anode_.planes[plane_].rows(), fft_.bins());
    Matrix<Bins> charges(responses_.rows(), rows_at_once * impacts);
    int const pitch = round_up(fft_.length(), 16);
    std::vector<std::pair<Buffer, Buffer>> scratch(threads.count());

    auto const transform_row = [&](std::vector<Piece> const& row_pieces, int place, int slot) {
        auto& [waveforms, spectrum] = scratch[slot];
        waveforms.reserve(sizeof(float) * impacts * pitch);
        spectrum.reserve(sizeof(Complex) * fft_.bins());
        MatrixView const binned(waveforms.as<float>(), impacts, pitch);
        std::ranges::fill(binned.flat(), 0.F);
        for (Piece const& piece : row_pieces) {
            deposit(piece, binned, window.ticks);
        }
        for (int impact = 0; impact < impacts; ++impact) {
            if (!row_pieces.empty()) {
                fft_.forward(binned[impact].data(), spectrum.as<Complex>());
            }
            put_column({spectrum.as<Complex>(), spectrum.as<Complex>() + (row_pieces.empty() ? 0 : fft_.bins())},
                       charges.view(), place * impacts + impact);
        }
    };

    for (RowGroup const& group : anode_.planes[plane_].groups) {
        for (int first = 0; first < group.rows; first += rows_at_once) {
            int const count = std::min(rows_at_once, group.rows - first);
            auto const block = std::span(pieces).subspan(group.first_row + first, count);
            if (std::ranges::all_of(block, &std::vector<Piece>::empty)) {
                continue;
            }
            threads.for_each(count, [&](int place, int slot) { transform_row(block[place], place, slot); });
            threads.for_each(charges.rows(), [&](int chunk, int /*slot*/) {
                spread(charges[chunk], chunk, group, first, count, result.view());
            });
        }
    }
    return result;
}

void Induction::spread(std::span<Bins const> charges, int chunk, RowGroup group, int first, int count,
                       MatrixView<Complex> result) const
{
    int const first_bin = chunk * Bins::count;
    int const margin_before = group.is_ring ? reach_ : std::min(reach_, first);
    int const margin_after = group.is_ring ? reach_ : std::min(reach_, group.rows - first - count);
    for (int wire = -margin_before; wire < count + margin_after; ++wire) {
        int const nearest = std::max(wire - reach_, 0);
        int const row = group.first_row + (first + wire + reach_ * group.rows) % group.rows;
        add_products(&charges[nearest * impacts], &responses_[chunk][(nearest - wire + reach_) * impacts],
                     (std::min(wire + reach_ + 1, count) - nearest) * impacts,
                     result[row].subspan(first_bin, std::min(Bins::count, fft_.bins() - first_bin)));
    }
}

} // namespace wirespeed::sim
