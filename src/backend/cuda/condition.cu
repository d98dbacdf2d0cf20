#include "backend/cuda/block.cuh"
#include "backend/cuda/kernels.hpp"
#include "core/arithmetic.hpp"

#include <cfloat>

namespace wirespeed::cuda {
namespace {

constexpr int ticks_per_sort = 64;

__global__ void note_row(CentredRows plane)
{
    if (int const row = blockIdx.x * block_size + threadIdx.x; row < plane.rows) {
        plane.reports[row].status = plane.is_present(row) ? rules::row_live : rules::row_absent;
    }
}

/// The warps take the segments in turn.
__global__ void measure_row(CentredRows plane)
{
    float const* const row = plane[own_row()];
    int const ticks = plane.padded.columns;
    int const count = rules::segment_count(ticks);
    float2 range{FLT_MAX, 0};
    for (int segment = threadIdx.x / warp_size; segment < count; segment += block_size / warp_size) {
        int const first = segment * ticks / count;
        int const end = (segment + 1) * ticks / count - rules::roughness_lag;
        float sum = 0;
        for (int tick = first + threadIdx.x % warp_size; tick < end; tick += warp_size) {
            sum += fabsf(row[tick + rules::roughness_lag] - row[tick]);
        }
        float const mean = warp_sum(sum) / static_cast<float>(max(end - first, 1));
        range = {fminf(range.x, mean), fmaxf(range.y, mean)};
    }
    range = block_reduce(range, [](float2 a, float2 b) { return float2{fminf(a.x, b.x), fmaxf(a.y, b.y)}; });
    if (threadIdx.x == 0) {
        plane.roughness[own_row()] = range;
    }
}

__global__ void screen_plane(CentredRows plane, Screening screening)
{
    int present = 0;
    for (int row = threadIdx.x; row < plane.rows; row += block_size) {
        present += plane.is_present(row) ? 1 : 0;
    }
    float const typical = block_select_float(plane.rows, rules::median_rank(max(block_sum(present), 1)), [&](int row) {
        return plane.is_present(row) ? plane.roughness[row].x : FLT_MAX;
    });
    for (int row = threadIdx.x; row < plane.rows; row += block_size) {
        if (plane.is_present(row)) {
            plane.reports[row].status =
                rules::screened(plane.roughness[row].x, plane.roughness[row].y, typical, plane.padded.columns,
                                screening.dead_below, screening.noisy_above);
        }
    }
}

__device__ bool is_live(CentredRows const& plane, int row)
{
    return row >= 0 && plane.reports[row].status == rules::row_live;
}

__global__ void silence_row(CentredRows plane)
{
    for (int tick = threadIdx.x; !is_live(plane, own_row()) && tick < plane.padded.columns; tick += block_size) {
        plane[own_row()][tick] = 0;
    }
}

/// A thread sorts one tick of one board, in its own column of shared memory.
__global__ void take_median(CentredRows plane, Boards boards)
{
    extern __shared__ float shared[];
    int const board = blockIdx.x;
    int const tick = blockIdx.y * ticks_per_sort + threadIdx.x;
    if (tick >= plane.padded.columns) {
        return;
    }
    auto const value = [&](int place) -> float& { return shared[place * ticks_per_sort + threadIdx.x]; };
    int live = 0;
    for (int place = 0; place < boards.rows.columns; ++place) {
        int const row = boards.rows[board][place];
        bool const counts = is_live(plane, row);
        value(place) = counts ? plane[row][tick] : FLT_MAX;
        live += counts ? 1 : 0;
    }
    for (int index = 0; index < boards.comparisons; ++index) {
        uchar2 const places = __ldg(&boards.sorting[index]);
        float const a = value(places.x);
        float const b = value(places.y);
        value(places.x) = fminf(a, b);
        value(places.y) = fmaxf(a, b);
    }
    boards.common[board][tick] = live >= rules::least_rows_on_board ? (value((live - 1) / 2) + value(live / 2)) / 2 : 0;
}

__global__ void protect_signal(Rows<float> commons, CoherentRemoval removal)
{
    extern __shared__ unsigned words[];
    float* const common = commons[blockIdx.x];
    int const ticks = commons.columns;
    auto const size = [=](int tick) { return fabsf(common[tick]); };
    float const level = rules::protection_level(block_median_of_floats(ticks, size), removal.protection_sigmas,
                                                removal.least_protection, removal.most_protection);
    block_pack_row(words, ticks, [&](int tick) { return size(tick) > level; });
    __syncthreads();
    for (rules::Stretch bridge{};
         (bridge = rules::next_bridge(words, ticks, bridge.end, removal.protection_ticks)).first < ticks;) {
        for (int tick = bridge.first + threadIdx.x; tick < bridge.end; tick += block_size) {
            common[tick] = rules::bridged(common, ticks, bridge, tick);
        }
    }
}

__global__ void fit_row(CentredRows plane, Boards boards)
{
    float const* const row = plane[own_row()];
    float const* const common = boards.common[boards.board_of_row[own_row()]];
    float const quietest = plane.roughness[own_row()].x;
    float products = 0;
    float squares = 0;
    for (int tick = threadIdx.x; tick < plane.padded.columns; tick += block_size) {
        float const counted = rules::is_noise(row[tick], common[tick], quietest) ? common[tick] : 0;
        products += counted * row[tick];
        squares += counted * common[tick];
    }
    products = block_sum(products);
    squares = block_sum(squares);
    if (threadIdx.x == 0) {
        boards.slopes[own_row()] = squares > 0 ? products / squares : 0;
    }
}

__global__ void subtract_share(CentredRows plane, Boards boards)
{
    if (!is_live(plane, own_row())) {
        return;
    }
    int const board = boards.board_of_row[own_row()];
    int const neighbour = threadIdx.x < boards.rows.columns ? boards.rows[board][threadIdx.x] : -1;
    bool const counts = is_live(plane, neighbour);
    float const sum = block_sum(counts ? boards.slopes[neighbour] : 0.F);
    float const share =
        rules::coupling(boards.slopes[own_row()], sum / static_cast<float>(__syncthreads_count(counts)));
    float* const row = plane[own_row()];
    for (int tick = threadIdx.x; tick < plane.padded.columns; tick += block_size) {
        row[tick] -= share * boards.common[board][tick];
    }
}

} // namespace

void note_presence(cudaStream_t stream, CentredRows const& plane)
{
    note_row<<<divide_up(plane.rows, block_size), block_size, 0, stream>>>(plane);
}

void measure_roughness(cudaStream_t stream, CentredRows const& plane)
{
    measure_row<<<plane.rows, block_size, 0, stream>>>(plane);
}

void screen_rows(cudaStream_t stream, CentredRows const& plane, Screening screening)
{
    screen_plane<<<1, block_size, 0, stream>>>(plane, screening);
    silence_row<<<plane.rows, block_size, 0, stream>>>(plane);
}

void remove_coherent_noise(cudaStream_t stream, CentredRows const& plane, Boards const& boards, CoherentRemoval removal)
{
    int const ticks = plane.padded.columns;
    dim3 const grid(boards.rows.rows, divide_up(ticks, ticks_per_sort));
    take_median<<<grid, ticks_per_sort, sizeof(float) * ticks_per_sort * boards.rows.columns, stream>>>(plane, boards);
    protect_signal<<<boards.rows.rows, block_size, sizeof(MaskWord) * word_count(ticks), stream>>>(boards.common,
                                                                                                   removal);
    fit_row<<<plane.rows, block_size, 0, stream>>>(plane, boards);
    subtract_share<<<plane.rows, block_size, 0, stream>>>(plane, boards);
}

} // namespace wirespeed::cuda
