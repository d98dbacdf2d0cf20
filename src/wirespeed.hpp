#pragma once

/// All that a program needs to use the library. These headers and those that they include are the installed ones.

#include "engine.hpp"
#include "files/file_job.hpp"
#include "files/frame_reader.hpp"
#include "files/frame_writer.hpp"
