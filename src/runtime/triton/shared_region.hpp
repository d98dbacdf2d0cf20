#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace wirespeed::triton {

/// POSIX shared memory that only this user may open. Its owner holds a lock on it, so one that a killed process has
/// left behind can be told from one in use.
class SharedRegion {
  public:
    /// Null if the node has no room. Its name is `prefix` and some random letters.
    static std::unique_ptr<SharedRegion> create(std::string const& prefix, std::size_t size);

    /// Removes those whose owner has ended, once `release` has been called with each one's name.
    static void remove_abandoned(std::string const& prefix, std::function<void(std::string const&)> const& release);

    SharedRegion(SharedRegion const&) = delete;
    SharedRegion& operator=(SharedRegion const&) = delete;
    ~SharedRegion();

    std::string const& name() const { return name_; }
    std::span<std::byte> bytes() const { return bytes_; }

  private:
    SharedRegion(std::string name, int flags);

    std::string name_;
    int descriptor_;
    bool is_ours_; ///< whether we hold its lock
    std::span<std::byte> bytes_;
};

} // namespace wirespeed::triton
