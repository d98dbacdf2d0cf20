#include "files/job_item.hpp"

namespace wirespeed {

void Entry::load(EventSink& events)
{
    Scope scope(&events, "decode");
    adc = std::make_shared<DenseFrame const>(stored.value().load());
    scope.count_bytes(size_of(adc->samples.type) * adc->samples.rows * adc->samples.ticks);
    if (looks_like_charge(adc->samples)) {
        refuse("{}: it is zero but for positive pulses: it is charge that has been processed already, not ADC counts",
               place());
    }
}

} // namespace wirespeed
