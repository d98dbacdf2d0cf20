#pragma once

#include "files/charge_store.hpp"
#include "io/content.hpp"

#include <memory>
#include <span>
#include <vector>

namespace wirespeed {

/// Some rows of a result, as the content of .npy files. It is made only as it is written, so no array ever exists
/// whole.
class ChargeArrays {
  public:
    ChargeArrays(std::shared_ptr<ChargeStore const> store, std::vector<ChargeStore::Row> rows);

    std::span<ChargeStore::Row const> rows() const { return *rows_; }

    /// [row][tick]
    Content dense() const;

    /// Those of a sparse file. docs/files.md describes them.
    Content sparseinfo() const;
    Content rois() const;
    Content charge() const;

    /// What comes before the samples in `charge`, for a writer that has left so much room for it.
    Content charge_head() const;
    static constexpr std::size_t head_bytes = 128;

  private:
    std::int64_t samples() const;

    std::shared_ptr<ChargeStore const> store_;
    std::shared_ptr<std::vector<ChargeStore::Row> const> rows_;
};

} // namespace wirespeed
