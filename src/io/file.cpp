#include "io/file.hpp"

#include "core/check.hpp"
#include "core/limits.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <random>
#include <set>
#include <system_error>
#include <utility>

namespace wirespeed {
namespace fs = std::filesystem;
namespace {

std::string last_error()
{
    return std::generic_category().message(errno);
}

struct PartialFiles {
    std::mutex mutex;
    std::set<fs::path> paths;
};

PartialFiles& partial_files()
{
    static PartialFiles files;
    return files;
}

struct Sources {
    std::mutex mutex;
    bool are_protected = false;
    std::set<fs::path> paths; ///< canonical
};

Sources& sources()
{
    static Sources files;
    return files;
}

std::int64_t modified_ns_of(struct stat const& status)
{
    return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

/// Where the bytes should go: through a symbolic link, as a shell's `>` would.
fs::path destination(fs::path const& path)
{
    std::error_code error;
    fs::file_status const status = fs::status(path, error);
    if (!fs::exists(status)) {
        return path;
    }
    if (!fs::is_regular_file(status)) {
        refuse("{}: cannot be written: it exists and is not a regular file", path.string());
    }
    return fs::is_symlink(path) ? fs::canonical(path) : path;
}

} // namespace

// Without O_NONBLOCK, opening a named pipe would hang before it could be refused.
InputFile::InputFile(fs::path const& path) : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK))
{
    if (descriptor_ < 0) {
        refuse("cannot be opened: {}", last_error());
    }
    struct stat status {};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(descriptor_);
        refuse("is {}", S_ISDIR(status.st_mode) ? "a folder, not a file" : "not a regular file");
    }
    size_ = status.st_size;
    modified_ns_ = modified_ns_of(status);
}

InputFile::~InputFile()
{
    close(descriptor_);
}

Buffer InputFile::read(std::uint64_t offset, std::uint64_t count, std::pmr::memory_resource* memory) const
{
    if (offset > size_ || count > size_ - offset) {
        refuse("the file is cut short: {} bytes should start at byte {}, but it has only {}", count, offset, size_);
    }
    Buffer content(count, memory);
    read_into(offset, content.bytes());
    return content;
}

void InputFile::read_into(std::uint64_t offset, std::span<std::byte> target) const
{
    for (std::size_t done = 0; done < target.size();) {
        ssize_t const got = pread(descriptor_, &target[done], target.size() - done, static_cast<off_t>(offset + done));
        if (got > 0) {
            done += got;
        } else if (got == 0 || errno != EINTR) {
            refuse("cannot be read: {}", got == 0 ? "the file shrank while it was open" : last_error());
        }
    }
}

void InputFile::check_unchanged() const
{
    struct stat status {};
    if (fstat(descriptor_, &status) != 0) {
        refuse("cannot be read: {}", last_error());
    }
    if (std::cmp_not_equal(status.st_size, size_) || modified_ns_of(status) != modified_ns_) {
        refuse("the file has changed while it was being read");
    }
}

Buffer read_file(fs::path const& path)
{
    InputFile const file(path);
    if (file.size() > most_document_bytes) {
        refuse("it is larger than the limit of {} MiB", most_document_bytes >> 20U);
    }
    return file.read(0, file.size());
}

// The name is random, because jobs on different nodes share folders but not process ids; and short, to stay legal.
OutputFile::OutputFile(fs::path const& path)
    : OutputFile(path,
                 destination(path).parent_path() /
                     fmt::format(".{:.40}.{:08x}.partial", path.filename().string(), std::random_device()()),
                 false)
{
}

std::unique_ptr<OutputFile> OutputFile::kept(fs::path const& path, std::string_view suffix)
{
    return std::unique_ptr<OutputFile>(new OutputFile(path, kept_path(path, suffix), true));
}

fs::path OutputFile::kept_path(fs::path const& path, std::string_view suffix)
{
    return destination(path) += suffix;
}

OutputFile::OutputFile(fs::path const& path, fs::path partial, bool is_kept)
    : path_(destination(path)), partial_(std::move(partial)), is_kept_(is_kept)
{
    check_not_source(path);
    std::scoped_lock const lock(partial_files().mutex);
    descriptor_ =
        open(partial_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | (is_kept ? O_NOFOLLOW : O_EXCL), 0666);
    if (descriptor_ < 0) {
        if (errno == ENOSPC || errno == EDQUOT) {
            fail_writing();
        }
        refuse("{}: cannot be written: {}", path.string(),
               errno == ENOENT ? "its folder does not exist" : last_error());
    }
    size_ = lseek(descriptor_, 0, SEEK_END);
    if (!is_kept) {
        partial_files().paths.insert(partial_);
    }
}

OutputFile::~OutputFile()
{
    abandon();
    if (!partial_.empty() && !is_kept_) {
        std::scoped_lock const lock(partial_files().mutex);
        unlink(partial_.c_str());
        partial_files().paths.erase(partial_);
    }
}

void OutputFile::write_at(std::uint64_t offset, Bytes bytes)
{
    while (!bytes.empty()) {
        ssize_t const written = pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (written >= 0) {
            bytes = bytes.subspan(written);
            offset += written;
            size_ = std::max(size_, offset);
        } else if (errno != EINTR) {
            fail_writing();
        }
    }
}

void OutputFile::truncate(std::uint64_t size)
{
    if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) {
        fail_writing();
    }
    size_ = size;
}

void OutputFile::sync()
{
    // Network file systems report a full disk only now. EINVAL: this one has nothing to synchronise.
    if (fdatasync(descriptor_) != 0 && errno != EINVAL) {
        fail_writing();
    }
}

bool OutputFile::try_lock() const
{
    return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void OutputFile::abandon()
{
    if (descriptor_ >= 0) {
        close(std::exchange(descriptor_, -1));
    }
}

void OutputFile::commit()
{
    check_not_source(path_); // it may have been read since this was opened
    sync();
    if (close(std::exchange(descriptor_, -1)) != 0) {
        fail_writing();
    }
    std::scoped_lock const lock(partial_files().mutex);
    if (rename(partial_.c_str(), path_.c_str()) != 0) {
        fail_writing();
    }
    partial_files().paths.erase(std::exchange(partial_, {}));
}

void OutputFile::fail_writing() const
{
    fail("{}: writing failed: {}", path_.string(), last_error());
}

void write_file(fs::path const& path, std::string_view text)
{
    OutputFile file(path);
    file.write(bytes_of(text));
    file.commit();
}

void protect_sources()
{
    std::scoped_lock const lock(sources().mutex);
    sources().are_protected = true;
}

void note_source(fs::path const& path)
{
    std::scoped_lock const lock(sources().mutex);
    if (std::error_code absent; sources().are_protected && fs::exists(path, absent)) {
        sources().paths.insert(fs::canonical(path, absent));
    }
}

void check_not_source(fs::path const& path)
{
    std::scoped_lock const lock(sources().mutex);
    if (std::error_code absent; !sources().paths.empty() && sources().paths.contains(fs::canonical(path, absent))) {
        refuse("{}: it is an input, and would be written over", path.string());
    }
}

void discard_partial_outputs()
{
    std::scoped_lock const lock(partial_files().mutex);
    for (fs::path const& path : partial_files().paths) {
        unlink(path.c_str());
    }
}

} // namespace wirespeed
