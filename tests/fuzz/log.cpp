#include "fuzz/target.hpp"
#include "workflows/report.hpp"

namespace wirespeed::fuzz {

// Logs of nvidia-smi, profiles and stored sweeps, up to the figures that are made of them.
void parse(Bytes input)
{
    make_report({.inputs = {as_file(input)}});
}

} // namespace wirespeed::fuzz
