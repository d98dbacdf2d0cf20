#include "node/monitor/stage_inbox.hpp"

#include "core/abstract_socket.hpp"
#include "core/check.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <random>

namespace wirespeed::node {

StageInbox::StageInbox()
    : address_(fmt::format("wirespeed-{}-{:08x}", getpid(), std::random_device()())),
      socket_(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)), buffer_(1U << 17U, '\0')
{
    AbstractAddress const place(address_);
    int const on = 1;
    if (bind(socket_.get(), place.get(), place.size()) != 0 ||
        setsockopt(socket_.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)) != 0) {
        fail("the monitor cannot open its socket: {}", std::generic_category().message(errno));
    }
}

std::vector<StageSum> StageInbox::take()
{
    std::vector<StageSum> sums;
    for (int count = 0; count < 1000; ++count) { // bounded, so that sampling goes on under a flood
        iovec content{buffer_.data(), buffer_.size()};
        alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> control{};
        msghdr message{
            .msg_iov = &content, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
        ssize_t const size = recvmsg(socket_.get(), &message, 0);
        if (size < 0) {
            break;
        }
        ucred sender{.uid = getuid() + 1}; // a socket without a file has no permissions, so anyone could write to it
        if (cmsghdr const* const header = CMSG_FIRSTHDR(&message);
            header != nullptr && header->cmsg_type == SCM_CREDENTIALS) {
            std::memcpy(&sender, CMSG_DATA(header), sizeof(sender));
        }
        if (sender.uid == getuid()) {
            std::ranges::move(parse_stage_sums(buffer_.substr(0, size)), std::back_inserter(sums));
        }
    }
    return sums;
}

} // namespace wirespeed::node
