#include "fuzz/target.hpp"
#include "report/sweeps/power_report.hpp"

namespace wirespeed::fuzz {

void parse(Bytes input)
{
    report::power_advice(report::figures_of(report::read_power_points(as_file(input)), {}));
}

} // namespace wirespeed::fuzz
