#pragma once

#include "core/buffer.hpp"

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

namespace wirespeed {

/// A regular file, open for reading from any number of threads. Errors give the cause without the path.
class InputFile {
  public:
    explicit InputFile(std::filesystem::path const& path);
    InputFile(InputFile const&) = delete;
    InputFile& operator=(InputFile const&) = delete;
    ~InputFile();

    std::uint64_t size() const { return size_; }
    int descriptor() const { return descriptor_; }

    /// Refuses a range that runs past the end, before it allocates anything.
    Buffer read(std::uint64_t offset, std::uint64_t count,
                std::pmr::memory_resource* memory = std::pmr::get_default_resource()) const;

    /// Fills memory of the caller's.
    void read_into(std::uint64_t offset, std::span<std::byte> target) const;

    /// Refuses a file that has been written to since it was opened.
    void check_unchanged() const;

  private:
    int descriptor_;
    std::uint64_t size_ = 0;
    std::int64_t modified_ns_ = 0;
};

/// For documents and models: it refuses a file beyond their limit.
Buffer read_file(std::filesystem::path const& path);

/// A file that appears under its name whole, or not at all. Until `commit` it is a hidden ".partial" file in the same
/// folder, which the destructor removes; an older file of that name stays untouched until then.
class OutputFile {
  public:
    static constexpr std::string_view partial_suffix = ".partial";

    explicit OutputFile(std::filesystem::path const& path);

    /// One that outlives a failure. It is written as `kept_path(path)`, from the end of what is there already.
    static std::unique_ptr<OutputFile> kept(std::filesystem::path const& path,
                                            std::string_view suffix = partial_suffix);
    static std::filesystem::path kept_path(std::filesystem::path const& path, std::string_view suffix = partial_suffix);

    OutputFile(OutputFile const&) = delete;
    OutputFile& operator=(OutputFile const&) = delete;
    ~OutputFile();

    std::filesystem::path const& path() const { return path_; }
    /// Where it is until `commit`, for a library that must open it by name.
    std::filesystem::path const& partial_path() const { return partial_; }
    std::uint64_t size() const { return size_; }

    void write(Bytes bytes) { write_at(size_, bytes); }
    /// Bytes that it skips are zeros.
    void write_at(std::uint64_t offset, Bytes bytes);
    void truncate(std::uint64_t size);
    /// Returns when all that has been written is on the disk.
    void sync();
    /// False if another process has the lock. A file system without locks grants them all.
    bool try_lock() const;
    /// Closes it, so that no later write can reach it.
    void abandon();
    void commit();

  private:
    OutputFile(std::filesystem::path const& path, std::filesystem::path partial, bool is_kept);

    [[noreturn]] void fail_writing() const;

    std::filesystem::path path_;
    std::filesystem::path partial_; ///< empty once committed
    bool is_kept_;
    int descriptor_ = -1;
    std::uint64_t size_ = 0;
};

void write_file(std::filesystem::path const& path, std::string_view text);

/// For a program that does one job: from now on, no OutputFile may replace a file that `note_source` is told of.
void protect_sources();
/// Names a file that says how the job is done, such as a description or a model.
void note_source(std::filesystem::path const& path);
/// Refuses a path that is protected so.
void check_not_source(std::filesystem::path const& path);

/// Removes the partial file of every open OutputFile. For a process that a signal is about to end.
void discard_partial_outputs();

} // namespace wirespeed
