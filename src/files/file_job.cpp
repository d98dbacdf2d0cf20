#include "files/file_job.hpp"

#include "core/log.hpp"
#include "detector/detector.hpp"
#include "files/frame_stages.hpp"
#include "files/raw/inputs.hpp"
#include "files/readout_stages.hpp"
#include "files/remote/remote_job.hpp"
#include "runtime/device.hpp"

#include <tbb/parallel_pipeline.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <semaphore>
#include <utility>

namespace wirespeed {
namespace {

using ItemPointer = std::shared_ptr<Item>;
using Filter = tbb::filter<ItemPointer, ItemPointer>;
using tbb::filter_mode;

/// Each holds an anode's samples, and more would not read a file any faster.
constexpr int most_items = 16;
/// Anodes that hold no more than their charge. They keep the card busy while the writer ends a long record.
constexpr int most_waiting = 48;

class Pipeline {
  public:
    Pipeline(Processor& processor, FileJob job)
        : processor_(processor), job_(std::move(job)), events_(&processor.events()),
          source_(job_, processor.host_memory(), [this](OutputPlan const& plan) { return open(plan); }),
          dump_(job_.dump.empty() ? nullptr : create_archive(job_.dump))
    {
        if (processor.options().wiener && job_.format.tags == FrameFormat().tags) { // Wire-Cell reads no summary of "*"
            job_.format.tags = {"gauss", "wiener"};
        }
        check_tags(job_.format.tags);
        Detector const& detector = processor.detector();
        job_.format.anode_of = [&detector](int channel) { return detector.ident_of(channel); };
        job_.channel_map = raw::channel_map_for(job_.inputs, job_.channel_map, detector.description());
    }

    FileJobResult run()
    {
        std::stop_callback const on_stop(job_.stop, [this] { stop(); });
        // A CPU puts all its threads on one frame, so a second frame would only hold a thread that waits.
        filter_mode const computing = is_cpu() ? filter_mode::serial_in_order : filter_mode::parallel;
        Taps* const dump = dump_ ? &taps_ : nullptr;
        if (job_.continuous) {
            ReadoutStages stages(processor_, job_, source_, dump);
            run(stages, stage(filter_mode::serial_in_order, &ReadoutStages::cut, &stages) &
                            stage(computing, &ReadoutStages::compute, &stages) &
                            stage(filter_mode::serial_in_order, &ReadoutStages::splice, &stages));
        } else {
            FrameStages stages(processor_, job_, source_, dump);
            run(stages, stage(computing, &FrameStages::submit, &stages) & lag() &
                            stage(filter_mode::parallel, &FrameStages::collect, &stages) &
                            stage(filter_mode::serial_in_order, &FrameStages::gather, &stages));
        }
        if (failure_) {
            std::rethrow_exception(failure_);
        }
        write_dump();
        return result_;
    }

  private:
    bool is_cpu() const { return processor_.device().is_cpu(); }

    template <class Stages>
    void run(Stages& stages, Filter const& compute)
    {
        int const threads = processor_.threads().count();
        int const cards = static_cast<int>(processor_.devices().size());
        lagging_.resize(is_cpu() ? 0 : std::clamp(processor_.frames_in_flight() / 3, 1, threads));
        std::ranges::generate(lagging_, [] { return std::make_shared<Item>(); });
        int const held =
            is_cpu() ? std::min(threads, 4) : std::min(threads + processor_.frames_in_flight() + 2, most_items * cards);
        places_.release(std::max(held, 2 + static_cast<int>(lagging_.size())));
        int const anodes = static_cast<int>(processor_.detector().anodes().size());
        int const waiting = is_cpu() || threads == 1 ? 0 : std::min(2 * anodes, most_waiting);

        std::size_t flushes = lagging_.size();
        auto const source = [&](tbb::flow_control& control) {
            auto item = std::make_shared<Item>();
            if (!failed_ && !stages.is_over()) {
                if (waiting > 0) {
                    places_.acquire();
                    item->place = {nullptr, [this](void* /*nothing*/) { places_.release(); }};
                }
                attempt(*item, [&] { stages.read(*item); });
            } else if (flushes-- == 0) { // empty items first, to bring the last out of `lag`
                control.stop();
            }
            return item;
        };
        processor_.threads().run([&] {
            tbb::parallel_pipeline(
                held + waiting,
                tbb::make_filter<void, ItemPointer>(filter_mode::serial_in_order, source) &
                    stage(filter_mode::parallel, &Stages::load, &stages) & compute &
                    stage(filter_mode::parallel, &Pipeline::encode, this) &
                    tbb::make_filter<ItemPointer, void>(filter_mode::serial_in_order,
                                                        [this](ItemPointer const& item) { write(*item); }));
        });
    }

    Filter stage(filter_mode mode, auto work, auto* owner)
    {
        return tbb::make_filter<ItemPointer, ItemPointer>(mode, [this, work, owner](ItemPointer item) {
            if (!item->entries.empty()) {
                attempt(*item, [&] { (owner->*work)(*item); });
            }
            return item;
        });
    }

    /// Passes on an earlier item, so that no thread waits for a GPU while it could be reading.
    Filter lag()
    {
        return tbb::make_filter<ItemPointer, ItemPointer>(filter_mode::serial_in_order, [this](ItemPointer item) {
            lagging_.push_back(std::move(item));
            item = std::move(lagging_.front());
            lagging_.pop_front();
            return item;
        });
    }

    void attempt(Item& item, auto const& work)
    {
        try {
            if (!item.failure) {
                work();
            }
        } catch (...) {
            item.failure = std::current_exception();
            failed_ = true;
        }
    }

    std::shared_ptr<JobOutput> open(OutputPlan const& plan)
    {
        std::unique_lock const lock = lock_outputs();
        auto output = std::make_shared<JobOutput>(plan, job_, nlohmann::json::parse(processor_.provenance()));
        std::erase_if(outputs_, [](std::weak_ptr<JobOutput> const& other) { return other.expired(); });
        outputs_.push_back(output);
        return output;
    }

    std::unique_lock<std::mutex> lock_outputs()
    {
        std::unique_lock lock(outputs_mutex_);
        if (job_.stop.stop_requested()) {
            fail("the job was stopped");
        }
        return lock;
    }

    void stop()
    {
        std::scoped_lock const lock(outputs_mutex_);
        for (std::weak_ptr<JobOutput> const& each : outputs_) {
            if (std::shared_ptr<JobOutput> const output = each.lock()) {
                output->seal();
            }
        }
    }

    void encode(Item& item)
    {
        for (Entry& entry : item.entries) {
            if (entry.is_wanted() && !entry.has_more) {
                Scope const scope(events_, "encode");
                entry.outcome.rois = entry.charge->roi_count();
                for (std::string const& doubt : entry.charge->warnings()) {
                    entry.outcome.warnings.push_back(fmt::format("frame {}: {}", entry.number, doubt));
                }
                entry.encoded =
                    entry.output->writer().encode(std::move(entry.charge), entry.number, entry.piece.has_value());
            }
        }
    }

    /// It keeps the first failure rather than throw it, or oneTBB would leak the items in flight, with their files.
    void write(Item& item)
    {
        if (!failure_) {
            attempt(item, [&] { std::ranges::for_each(item.entries, [&](Entry const& entry) { write(entry); }); });
            failure_ = item.failure;
        }
    }

    void write(Entry const& entry)
    {
        std::unique_lock lock = lock_outputs();
        if (entry.ends_output) {
            Scope const scope(events_, "commit");
            entry.output->finish(result_);
        } else if (!entry.is_done) {
            Scope scope(events_, "write");
            scope.count_bytes(entry.piece             ? entry.piece->size
                              : entry.encoded.empty() ? 0
                                                      : entry.encoded.front().stored.size);
            if (entry.piece) {
                entry.output->append_ahead(*entry.piece);
            }
            if (entry.has_more) {
                return;
            }
            entry.output->append(entry.encoded, entry.outcome);
            if (!entry.outcome.skipped.empty()) {
                warn("skipped " + entry.outcome.skipped);
            }
        }
        lock.unlock();
        if (job_.on_progress && !entry.ends_output) {
            job_.on_progress(entry.progress);
        }
    }

    void write_dump()
    {
        if (dump_ && (result_.resumed_frames == 0 || !std::filesystem::exists(job_.dump))) { // or it has the first's
            for (auto& [name, array] : taps_) {
                dump_->append(dump_->pack(name + ".npy", std::move(array).into_file()));
            }
            dump_->commit();
        }
    }

    Processor& processor_;
    FileJob job_;
    EventSink* events_;
    JobSource source_;
    std::unique_ptr<ArchiveWriter> dump_;
    Taps taps_;
    std::counting_semaphore<> places_{0}; ///< for items that hold samples or charge
    std::deque<ItemPointer> lagging_;
    std::atomic<bool> failed_ = false;

    std::mutex outputs_mutex_; ///< held while one is opened, written or sealed
    std::vector<std::weak_ptr<JobOutput>> outputs_;

    // The last stage's own.
    FileJobResult result_;
    std::exception_ptr failure_;
};

} // namespace

FileJobResult process_files(Processor& processor, FileJob const& job)
{
    auto const process = [&](FileJob const& local) { return Pipeline(processor, local).run(); };
    return remote::is_remote(job) ? remote::process_copies(job, process) : process(job);
}

} // namespace wirespeed
