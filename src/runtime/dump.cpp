#include "runtime/dump.hpp"

#include <fmt/format.h>

#include <optional>
#include <string>
#include <string_view>

namespace wirespeed {

void Dump::store_mask(std::string_view stage, int plane, Matrix<MaskWord> const& slices)
{
    NpyArray array(ElementType::of<bool>(), {slices.rows(), shape_.slices});
    MatrixView<bool> const lit(array.elements<bool>().data(), slices.rows(), shape_.slices);
    for (int row = 0; row < lit.rows(); ++row) {
        for (int slice = 0; slice < lit.columns(); ++slice) {
            lit[row][slice] = rules::is_set(slices[row].data(), slice);
        }
    }
    store(stage, plane, std::move(array));
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the job's dump
void Dump::store(std::string_view stage, std::optional<int> plane, NpyArray array)
{
    job_.dump->insert_or_assign(plane ? fmt::format("{}_{}", stage, plane_names[*plane]) : std::string(stage),
                                std::move(array));
}

} // namespace wirespeed
