#include "io/npy.hpp"

#include "fuzz/target.hpp"

namespace wirespeed::fuzz {

void parse(Bytes input)
{
    if (NpyArray const array(Buffer::copy_of(input)); array.shape().size() <= 2) {
        array.integers();
    }
}

} // namespace wirespeed::fuzz
