#pragma once

#include <memory>
#include <type_traits>

namespace wirespeed {

template <auto Release>
struct Releaser {
    void operator()(auto* handle) const { Release(handle); }
};

/// Owns an opaque pointer of a C library.
template <class Handle, auto Release>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Release>>;

} // namespace wirespeed
