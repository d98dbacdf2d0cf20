#pragma once

namespace wirespeed::bench {

/// Milliseconds that one thread takes for FFTW's measured real transform of 2560 rows of 6300 floats: a unit in
/// which times on different CPUs can be compared. Call it last, since FFTW would reuse the plan in the chain.
double yardstick_ms();

} // namespace wirespeed::bench
