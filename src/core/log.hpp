#pragma once

#include <string_view>

namespace wirespeed {

/// Tells the user of something that does not stop the job. It goes to the spdlog logger "wirespeed", which writes to
/// standard error unless the host program registered one of that name first.
void warn(std::string_view message);

} // namespace wirespeed
