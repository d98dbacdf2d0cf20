#pragma once

#include <cstdint>
#include <string>

namespace wirespeed {

/// A file on a server, as the server describes it.
struct RemoteFile {
    std::string url; ///< without credentials
    std::uint64_t bytes = 0;
    std::int64_t modified_unix_s = 0; ///< 0 if it is not known
    std::string checksum;             ///< "adler32:0a1b2c3d"; empty if it is not known
};

} // namespace wirespeed
