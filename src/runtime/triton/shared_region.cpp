#include "runtime/triton/shared_region.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <random>

namespace wirespeed::triton {

SharedRegion::SharedRegion(std::string name, int flags)
    : name_(std::move(name)), descriptor_(shm_open(name_.c_str(), O_RDWR | flags, 0600)),
      is_ours_(descriptor_ >= 0 && flock(descriptor_, LOCK_EX | LOCK_NB) == 0)
{
}

SharedRegion::~SharedRegion()
{
    if (!bytes_.empty()) {
        munmap(bytes_.data(), bytes_.size());
    }
    if (is_ours_) {
        shm_unlink(name_.c_str());
    }
    if (descriptor_ >= 0) {
        close(descriptor_);
    }
}

std::unique_ptr<SharedRegion> SharedRegion::create(std::string const& prefix, std::size_t size)
{
    std::random_device random;
    std::unique_ptr<SharedRegion> region(
        new SharedRegion(fmt::format("{}{:08x}{:08x}", prefix, random(), random()), O_CREAT | O_EXCL));
    // The pages are taken now, since a write to one for which there is no room would end the process.
    if (!region->is_ours_ || posix_fallocate(region->descriptor_, 0, static_cast<off_t>(size)) != 0) {
        return nullptr;
    }
    void* const start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, region->descriptor_, 0);
    if (start == MAP_FAILED) {
        return nullptr;
    }
    region->bytes_ = {static_cast<std::byte*>(start), size};
    return region;
}

void SharedRegion::remove_abandoned(std::string const& prefix, std::function<void(std::string const&)> const& release)
{
    std::error_code absent;
    for (std::filesystem::directory_entry const& entry : std::filesystem::directory_iterator("/dev/shm", absent)) {
        if (std::string const name = entry.path().filename(); name.starts_with(prefix)) {
            if (SharedRegion const region(name, 0); region.is_ours_) {
                release(name);
            }
        }
    }
}

} // namespace wirespeed::triton
