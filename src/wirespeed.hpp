#pragma once

/// All that a program needs to use the library. These headers and those that they include are the installed ones.

#include "chain/file_job.hpp"
#include "chain/processor.hpp"
#include "core/error.hpp"
#include "core/installation.hpp"
#include "io/frame_reader.hpp"
#include "io/frame_writer.hpp"
