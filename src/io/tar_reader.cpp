#include "core/check.hpp"
#include "core/limits.hpp"
#include "io/tar.hpp"
#include "io/tar_cursor.hpp"

#include <atomic>
#include <mutex>
#include <utility>

namespace wirespeed {
namespace {

/// Lets the members of a compressed tar be listed first, and loaded later in any order. The listing keeps what fits in
/// a little memory. For the rest, a second cursor decompresses the file again, and keeps what it passes that may still
/// be asked for.
class TarStream : public std::enable_shared_from_this<TarStream> {
  public:
    TarStream(std::shared_ptr<InputFile const> file, std::pmr::memory_resource* memory)
        : file_(std::move(file)), memory_(memory), lister_(file_)
    {
    }

    std::optional<Member> next()
    {
        std::scoped_lock const lock(mutex_);
        std::optional<TarCursor::Header> const header = lister_.next();
        if (!header) {
            return std::nullopt;
        }
        slots_.emplace_back();
        Member member{.name = header->name, .size = header->size};
        in_context(fmt::format("member \"{}\"", member.name), [&] {
            if (header->is_link) {
                member.load = []() -> Buffer {
                    refuse("it is a link, not a file (tar -h --hard-dereference stores the content)");
                };
                return;
            }
            check_member_size(member.size);
            header->offset ? point_into_file(member, *header->offset) : give_slot(member);
        });
        return member;
    }

    TarCursor const& lister() const { return lister_; }

  private:
    /// It lives as long as its member can be loaded.
    struct Slot {
        Slot(std::shared_ptr<TarStream> owner, std::size_t place) : stream(std::move(owner)), index(place) {}
        Slot(Slot const&) = delete;
        Slot& operator=(Slot const&) = delete;
        ~Slot() { release(); }

        void hold(Buffer bytes)
        {
            stream->held_bytes_ += bytes.size();
            content = std::move(bytes);
            has_been_read = true;
        }

        Buffer release()
        {
            stream->held_bytes_ -= content.size();
            return std::exchange(content, {});
        }

        std::shared_ptr<TarStream> stream;
        std::size_t index;
        Buffer content;
        bool has_been_read = false;
    };

    void point_into_file(Member& member, std::uint64_t offset) const
    {
        std::uint64_t const size = member.size;
        if (size > file_->size() - offset) {
            refuse("the file is cut short: only {} of the member's {} bytes are there", file_->size() - offset, size);
        }
        member.peek = [file = file_, offset, size] { return file->read(offset, std::min(size, Member::peeked_bytes)); };
        member.load = [file = file_, offset, size, memory = memory_] {
            Buffer content = file->read(offset, size, memory);
            file->check_unchanged();
            return content;
        };
    }

    void give_slot(Member& member)
    {
        constexpr std::uint64_t most_listed_bytes = 100U << 20U; // three frames of 16-bit samples
        auto const slot = std::make_shared<Slot>(shared_from_this(), slots_.size() - 1);
        slots_.back() = slot;
        if (held_bytes_ + member.size <= most_listed_bytes) {
            slot->hold(lister_.read(member.size, memory_));
            member.held_bytes = member.size;
        } else {
            auto const start = std::make_shared<Buffer>(lister_.read(std::min(member.size, Member::peeked_bytes)));
            member.peek = [start] { return std::move(*start); };
            lister_.skip();
        }
        member.load = [slot] { return slot->stream->load(*slot); };
    }

    Buffer load(Slot& wanted)
    {
        std::scoped_lock const lock(mutex_);
        try {
            while (!wanted.has_been_read) {
                advance_towards(wanted);
            }
        } catch (...) {
            loader_.reset();
            file_->check_unchanged();
            throw;
        }
        file_->check_unchanged();
        return wanted.release();
    }

    void advance_towards(Slot const& wanted)
    {
        TarCursor& loader = loader_ && loader_->count() <= wanted.index ? *loader_ : loader_.emplace(file_);
        std::optional<TarCursor::Header> const header = loader.next();
        if (!header) {
            refuse("the file has changed while it was being read");
        }
        if (std::shared_ptr<Slot> const slot = slots_[loader.count() - 1].lock(); slot && !slot->has_been_read) {
            if (held_bytes_ + header->size > most_waiting_bytes) {
                refuse("its members are so far out of order that more than the limit of {} GiB waits in memory; "
                       "unpack it to a plain tar",
                       (most_waiting_bytes >> 30U) + 1);
            }
            slot->hold(loader.read(header->size, memory_));
        }
    }

    std::shared_ptr<InputFile const> file_;
    std::pmr::memory_resource* memory_;
    std::mutex mutex_;
    TarCursor lister_;
    std::optional<TarCursor> loader_;
    std::vector<std::weak_ptr<Slot>> slots_; ///< one for each member listed
    std::atomic<std::uint64_t> held_bytes_ = 0;
};

class TarReader final : public ArchiveReader {
  public:
    TarReader(std::shared_ptr<InputFile const> file, std::pmr::memory_resource* memory)
        : stream_(std::make_shared<TarStream>(std::move(file), memory))
    {
    }

    std::optional<Member> next() override
    {
        std::optional<Member> member = stream_->next();
        if (!member && !is_stream() && !stream_->lister().has_end_marker()) {
            refuse("the file is cut short: the tar archive lacks its end marker");
        }
        if (!member && stream_->lister().count() == 0 && has_zeros()) {
            refuse("it is nothing but zeros (did the copy finish?)");
        }
        return member;
    }

    bool is_stream() const override { return stream_->lister().is_compressed(); }

    std::string doubt() const override
    {
        if (has_zeros()) {
            return fmt::format("{} bytes of it are zeros, where members may have been lost (did the copy finish?)",
                               stream_->lister().widest_gap());
        }
        return stream_->lister().has_end_marker() ? "" : "the tar archive lacks its end marker, and may be cut short";
    }

  private:
    /// More than tar's padding, which is 11 KiB at most unless it was asked for more.
    bool has_zeros() const { return stream_->lister().widest_gap() > 16U << 10U; }

    std::shared_ptr<TarStream> stream_;
};

} // namespace

std::unique_ptr<ArchiveReader> open_tar(std::shared_ptr<InputFile const> file, std::pmr::memory_resource* memory)
{
    return std::make_unique<TarReader>(std::move(file), memory);
}

} // namespace wirespeed
