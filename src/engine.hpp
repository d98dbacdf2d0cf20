#pragma once

/// The part of the library that turns frames in memory into charge. It needs only the target wirespeed::engine.

#include "core/error.hpp"
#include "core/installation.hpp"
#include "core/log.hpp"
#include "engine/processor.hpp"
#include "engine/unpacked.hpp"
#include "io/raw/fragments.hpp"
#include "runtime/device_info.hpp"
