#include "files/charge_arrays.hpp"

#include "files/sparse.hpp"
#include "io/dense_frame.hpp"
#include "io/npy.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string>
#include <utility>

namespace wirespeed {
namespace {

using Row = ChargeStore::Row;

/// \param pour  gives the elements
template <class T>
Content npy_content(Shape const& shape, std::function<void(Content::Sink const&)> pour)
{
    std::string const header = npy_header(ElementType::of<T>(), shape);
    return {header.size() + std::accumulate(shape.begin(), shape.end(), sizeof(T), std::multiplies<std::size_t>()),
            [header, pour = std::move(pour)](Content::Sink const& sink) {
                sink(bytes_of(header));
                pour(sink);
            }};
}

constexpr int block_bytes = 1 << 19; // it stays in the cache on its way to the file

} // namespace

ChargeArrays::ChargeArrays(std::shared_ptr<ChargeStore const> store, std::vector<Row> rows)
    : store_(std::move(store)), rows_(std::make_shared<std::vector<Row> const>(std::move(rows)))
{
}

Content ChargeArrays::dense() const
{
    int const ticks = store_->ticks();
    return npy_content<float>({std::ssize(rows()), ticks}, [*this, ticks](Content::Sink const& sink) {
        Matrix<float> block(std::max(block_bytes / 4 / std::max(ticks, 1), 1), ticks);
        int filled = 0;
        auto const flush = [&] { sink(std::as_bytes(block.view().row_range(0, std::exchange(filled, 0)).flat())); };
        store_->read(rows(), [&](std::span<Row const> run, std::span<float const> charge) {
            for (Row const& row : run) {
                std::ranges::fill(block[filled], 0.F);
                for (Roi const& roi : row.rois) {
                    std::ranges::copy(charge.first(roi.ticks), block[filled].begin() + roi.first_tick);
                    charge = charge.subspan(roi.ticks);
                }
                if (++filled == block.rows()) {
                    flush();
                }
            }
        });
        flush();
    });
}

Content ChargeArrays::sparseinfo() const
{
    std::array const values = {sparse_layout_version, static_cast<int>(rows().size()), store_->ticks()};
    return Content::of(NpyArray::of<std::int32_t>(values, {3}).into_file());
}

// They are made at once, or the one thread that writes the file would have to make them.
Content ChargeArrays::rois() const
{
    static_assert(sizeof(Roi) == 3 * sizeof(std::int32_t));
    auto const count = std::transform_reduce(rows_->begin(), rows_->end(), std::int64_t(0), std::plus(),
                                             [](Row const& row) { return std::ssize(row.rois); });
    auto const all = std::make_shared<std::vector<Roi>>();
    all->reserve(count);
    for (int index = 0; Row const& row : rows()) {
        for (auto roi = all->insert(all->end(), row.rois.begin(), row.rois.end()); roi != all->end(); ++roi) {
            roi->row = index;
        }
        ++index;
    }
    return npy_content<std::int32_t>({count, 3},
                                     [all](Content::Sink const& sink) { sink(std::as_bytes(std::span(*all))); });
}

std::int64_t ChargeArrays::samples() const
{
    return std::transform_reduce(rows_->begin(), rows_->end(), std::int64_t(0), std::plus(),
                                 [](Row const& row) { return static_cast<std::int64_t>(row.samples); });
}

Content ChargeArrays::charge_head() const
{
    return Content::of(Buffer::copy_of(bytes_of(npy_header(ElementType::of<float>(), {samples()}, head_bytes))));
}

Content ChargeArrays::charge() const
{
    return npy_content<float>({samples()}, [*this](Content::Sink const& sink) {
        store_->read(rows(),
                     [&](std::span<Row const> /*run*/, std::span<float const> charge) { sink(std::as_bytes(charge)); });
    });
}

} // namespace wirespeed
