#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <string_view>

namespace wirespeed {

/// The address of a Unix socket that has no file, so that nothing is left behind when its owner is killed.
class AbstractAddress {
  public:
    explicit AbstractAddress(std::string_view name)
        : size_(offsetof(sockaddr_un, sun_path) + 1 + name.copy(&address_.sun_path[1], sizeof(address_.sun_path) - 1))
    {
    }

    sockaddr const* get() const { return reinterpret_cast<sockaddr const*>(&address_); }
    socklen_t size() const { return size_; }

  private:
    sockaddr_un address_{.sun_family = AF_UNIX};
    socklen_t size_;
};

} // namespace wirespeed
