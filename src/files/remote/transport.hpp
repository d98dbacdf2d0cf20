#pragma once

#include "core/buffer.hpp"
#include "files/remote_file.hpp"
#include "io/file.hpp"

#include <functional>
#include <optional>

namespace wirespeed::remote {

/// One protocol, in a module of its own, so that the program starts without its library. Each call is one attempt, and
/// is thread-safe. It throws an InputError for what would only happen again, and an Error for what may pass. Neither
/// names the URL, and neither does a result.
class Transport {
  public:
    virtual ~Transport() = default;

    /// Nothing if there is no such file.
    /// \param with_checksum  for which the server may have to read all of the file
    virtual std::optional<RemoteFile> stat(std::string const& url, bool with_checksum) const = 0;

    /// Gives the content in order. The result is what the server says of it, with any checksum.
    virtual RemoteFile get(std::string const& url, std::function<void(Bytes)> const& take) const = 0;

    virtual void put(InputFile const& file, std::string const& url) const = 0;
};

} // namespace wirespeed::remote

/// The entry point of such a module.
extern "C" wirespeed::remote::Transport const* wirespeed_transport();
