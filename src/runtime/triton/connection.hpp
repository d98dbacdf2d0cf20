#pragma once

#include "core/owner.hpp"
#include "runtime/triton/messages.hpp"
#include "runtime/triton/shared_region.hpp"

#include <curl/curl.h>

namespace wirespeed::triton {

struct Address {
    std::string server; ///< "HOST:PORT"
    std::string model;
};

/// Speaks Triton's HTTP protocol, one request at a time. Samples go through shared memory if the server can open ours.
class Connection {
  public:
    explicit Connection(Address address);
    Connection(Connection const&) = delete;
    Connection& operator=(Connection const&) = delete;
    ~Connection();

    /// One attempt. It throws an InputError for what our back end refuses, and an Error for what may pass.
    Tensors infer(Request const& request, std::vector<std::string> const& outputs);

  private:
    struct Reply {
        long status = 0;
        std::string body;
        std::optional<std::size_t> json_bytes; ///< if tensors follow the JSON
    };

    /// \param json_bytes  of `body`, if tensors follow the JSON
    Reply post(std::string const& path, std::string const& body, long timeout_s,
               std::optional<std::size_t> json_bytes = {});
    Reply send(Tensors const& inputs, std::vector<std::string> const& outputs);

    std::span<std::byte> room_for(std::size_t bytes);
    void share_memory(std::size_t bytes);
    void unregister(std::string const& region) noexcept;
    void stop_sharing() noexcept;

    Address address_;
    Owner<CURL*, curl_easy_cleanup> handle_{curl_easy_init()};
    std::unique_ptr<SharedRegion> region_; ///< which the server knows
    bool can_share_ = true;
    Buffer own_room_; ///< if it cannot
};

} // namespace wirespeed::triton
