#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

namespace wirespeed {

using Bytes = std::span<std::byte const>;

inline std::string_view as_text(Bytes bytes)
{
    return {reinterpret_cast<char const*>(bytes.data()), bytes.size()};
}

inline Bytes bytes_of(std::string_view text)
{
    return std::as_bytes(std::span(text));
}

/// Owns uninitialised bytes, aligned for any vector instruction. Its memory resource must outlive it.
class Buffer {
  public:
    static constexpr std::size_t alignment = 64;

    Buffer() = default;
    explicit Buffer(std::size_t size, std::pmr::memory_resource* memory = std::pmr::get_default_resource());

    static Buffer copy_of(Bytes source, std::pmr::memory_resource* memory = std::pmr::get_default_resource());

    std::size_t size() const { return data_ ? data_.get_deleter().size : 0; }
    std::byte* data() const { return data_.get(); }
    std::span<std::byte> bytes() const { return {data(), size()}; }

    template <class T>
    T* as(std::size_t byte_offset = 0) const
    {
        return reinterpret_cast<T*>(data() + byte_offset);
    }

    /// Makes the buffer at least `size` long. If it has to grow, its content is lost.
    void reserve(std::size_t size, std::pmr::memory_resource* memory = std::pmr::get_default_resource());

  private:
    struct Release {
        std::pmr::memory_resource* memory;
        std::size_t size;
        void* block; ///< that the bytes lie in
        void operator()(std::byte* data) const;
    };

    std::unique_ptr<std::byte, Release> data_;
};

/// Keeps freed blocks for reuse, since a frame's worth of fresh or pinned pages costs more than processing it.
/// It never holds more blocks than were once in use together. Thread-safe.
class RecyclingMemory final : public std::pmr::memory_resource {
  public:
    explicit RecyclingMemory(std::pmr::memory_resource* upstream = std::pmr::get_default_resource());
    RecyclingMemory(RecyclingMemory const&) = delete;
    RecyclingMemory& operator=(RecyclingMemory const&) = delete;
    ~RecyclingMemory() override;

  private:
    struct Block {
        void* data;
        std::size_t size;
        bool in_use;
    };

    void* do_allocate(std::size_t size, std::size_t alignment) override;
    void do_deallocate(void* data, std::size_t size, std::size_t alignment) override;
    bool do_is_equal(memory_resource const& other) const noexcept override { return this == &other; }

    std::pmr::memory_resource* upstream_;
    std::mutex mutex_;
    std::vector<Block> blocks_;
};

} // namespace wirespeed
