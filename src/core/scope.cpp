#include "core/scope.hpp"

#ifdef WIRESPEED_HAS_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

#include <cstdlib>
#include <utility>

namespace wirespeed {

Scope::Scope(EventSink* sink, std::string_view stage, std::string_view plane) : sink_(sink)
{
    event_.name = stage;
    if (!plane.empty()) {
        event_.name.append(" ").append(plane);
    }
#ifdef WIRESPEED_HAS_NVTX
    nvtxRangePushA(event_.name.c_str());
#endif
    event_.start = Clock::now();
}

Scope::~Scope()
{
    event_.duration = Clock::now() - event_.start;
#ifdef WIRESPEED_HAS_NVTX
    nvtxRangePop();
#endif
    if (sink_ != nullptr) {
        sink_->record(std::move(event_));
    }
}

AsyncScope::AsyncScope(EventSink* sink, std::string_view stage)
    : sink_(sink), event_{.name = std::string(stage), .start = Clock::now(), .is_async = true}
{
#ifdef WIRESPEED_HAS_NVTX
    range_ = nvtxRangeStartA(event_.name.c_str());
#endif
}

AsyncScope::~AsyncScope()
{
    event_.duration = Clock::now() - event_.start;
#ifdef WIRESPEED_HAS_NVTX
    nvtxRangeEnd(range_);
#endif
    if (sink_ != nullptr) {
        sink_->record(std::move(event_));
    }
}

bool is_profiler_attached()
{
    static bool const is_attached = std::getenv("NVTX_INJECTION64_PATH") != nullptr;
    return is_attached;
}

} // namespace wirespeed
