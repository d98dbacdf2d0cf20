#include "chain/file_job.hpp"

#include "backend/backend.hpp"
#include "chain/continuous.hpp"
#include "chain/job_source.hpp"
#include "core/check.hpp"
#include "core/log.hpp"

#include <tbb/parallel_pipeline.h>

#include <atomic>
#include <deque>
#include <mutex>
#include <utility>

namespace wirespeed {
namespace {

struct Entry : JobEntry {
    std::shared_ptr<DenseFrame const> adc;
    ChargeFrame charge;
    EncodedFrame encoded;

    // In a continuous readout.
    FrameInfo info;
    TickRatio ratio;
    std::int64_t first_tick = 0;
    std::int64_t end_tick = 0;

    bool is_frame() const { return !ends_output && outcome.skipped.empty(); }
    bool is_wanted() const { return is_frame() && !is_done; }
};

/// What goes through the pipeline: one entry. In a continuous readout, an entry has to wait for those after it, so
/// an item leaves with whichever have become ready.
struct Item {
    std::vector<Entry> entries;
    bool ends_readout = false;
    bool is_dumped = false;
    std::vector<Cut> cuts;
    std::vector<ChargeFrame> windows; ///< the result of each cut
    /// It travels to the last stage, so that all that comes before it is still written.
    std::exception_ptr failure;
};

using ItemPointer = std::shared_ptr<Item>;

class Pipeline {
  public:
    Pipeline(Processor& processor, FileJob job)
        : processor_(processor), job_(std::move(job)), events_(&processor.events()),
          source_(job_, processor.host_memory(), [this](OutputPlan const& plan) { return open(plan); }),
          dump_(job_.dump.empty() ? nullptr : create_archive(job_.dump))
    {
        check_tags(job_.format.tags);
        job_.format.anode_of = [&detector = processor.detector()](int channel) {
            return detector.anodes()[detector.locate(channel).anode].ident();
        };
    }

    FileJobResult run()
    {
        std::stop_callback const on_stop(job_.stop, [this] { stop(); });
        using tbb::filter_mode;
        auto const source = [this](tbb::flow_control& control) {
            auto item = std::make_shared<Item>();
            if (failed_ || source_.is_over()) {
                control.stop();
            } else {
                attempt(*item, &Pipeline::read);
            }
            return item;
        };
        auto const stage = [this](filter_mode mode, void (Pipeline::*work)(Item&)) {
            return tbb::make_filter<ItemPointer, ItemPointer>(mode, [this, work](ItemPointer item) {
                attempt(*item, work);
                return item;
            });
        };
        // A CPU puts all its threads on one frame, so a second frame would only hold a thread that waits.
        bool const overlaps = !processor_.device().is_cpu();
        int const threads = processor_.threads().count();
        filter_mode const computing = overlaps ? filter_mode::parallel : filter_mode::serial_in_order;
        auto const compute = job_.continuous ? stage(filter_mode::serial_in_order, &Pipeline::cut) &
                                                   stage(computing, &Pipeline::compute_windows) &
                                                   stage(filter_mode::serial_in_order, &Pipeline::splice)
                                             : stage(computing, &Pipeline::compute_frame);
        processor_.threads().run([&] {
            tbb::parallel_pipeline(
                overlaps ? threads + 1 : std::min(threads, 4),
                tbb::make_filter<void, ItemPointer>(filter_mode::serial_in_order, source) &
                    stage(filter_mode::parallel, &Pipeline::decode) & compute &
                    stage(filter_mode::parallel, &Pipeline::encode) &
                    tbb::make_filter<ItemPointer, void>(filter_mode::serial_in_order,
                                                        [this](ItemPointer const& item) { write(*item); }));
        });
        if (failure_) {
            std::rethrow_exception(failure_);
        }
        write_dump();
        return result_;
    }

  private:
    void attempt(Item& item, void (Pipeline::*work)(Item&))
    {
        try {
            if (!item.failure) {
                (this->*work)(item);
            }
        } catch (...) {
            item.failure = std::current_exception();
            failed_ = true;
        }
    }

    /// Runs `work` on a frame, which is skipped if that refuses it and the job is to keep going.
    void or_skip(Entry& entry, auto const& work) const
    {
        try {
            work();
        } catch (InputError const& error) {
            if (!job_.keep_going && !entry.is_done) {
                throw;
            }
            entry.outcome.skipped = error.what();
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

    void read(Item& item)
    {
        Scope const scope(events_, "read");
        Entry const& entry = item.entries.emplace_back(Entry{source_.next()});
        item.ends_readout = source_.is_over();
        item.is_dumped = dump_ && !job_.continuous && entry.is_wanted() && !std::exchange(has_dumped_, true);
    }

    void decode(Item& item)
    {
        Entry& entry = item.entries.front();
        if (entry.is_wanted() || (entry.is_frame() && job_.continuous)) {
            or_skip(entry, [&] {
                Scope scope(events_, "decode");
                auto const adc = std::make_shared<DenseFrame const>(entry.stored.value().load());
                scope.count_bytes(size_of(adc->samples.type) * adc->samples.rows * adc->samples.ticks);
                in_context(entry.stored.value().place(), [&] {
                    if (looks_like_charge(adc->samples)) {
                        refuse("it is zero but for positive pulses: it is charge that has been processed already, not "
                               "ADC counts");
                    }
                    entry.ratio = job_.continuous ? processor_.check(adc->info, adc->samples) : TickRatio();
                });
                entry.adc = adc;
            });
        }
    }

    void compute_frame(Item& item)
    {
        if (Entry& entry = item.entries.front(); entry.is_wanted()) {
            std::shared_ptr<DenseFrame const> const adc = std::move(entry.adc);
            or_skip(entry, [&] {
                entry.charge = in_context(entry.stored.value().place(), [&] {
                    return processor_.process(adc->info, adc->samples, item.is_dumped ? &taps_ : nullptr);
                });
            });
        }
    }

    /// A frame that is skipped breaks the readout, and the next one starts another.
    void cut(Item& item)
    {
        Entry& entry = item.entries.front();
        if (entry.is_frame()) {
            ReadoutCutter& cutter = cutter_ ? *cutter_ : cutter_.emplace(entry.ratio);
            entry.info = entry.adc->info;
            entry.first_tick = cutter.ticks();
            or_skip(entry,
                    [&] { in_context(entry.stored.value().place(), [&] { cutter.add(std::move(entry.adc)); }); });
            entry.end_tick = cutter.ticks();
            if (!entry.is_done && entry.end_tick > entry.first_tick) {
                wanted_.emplace_back(entry.first_tick, entry.end_tick);
            }
        }
        item.ends_readout = item.ends_readout || !entry.outcome.skipped.empty();
        item.cuts = cutter_ ? cutter_->cut(item.ends_readout) : std::vector<Cut>();
        for (Cut& each : item.cuts) {
            std::erase_if(wanted_, [&](auto const& ticks) { return ticks.second <= each.window.first_kept; });
            if (wanted_.empty() || wanted_.front().first >= each.window.end_kept) {
                each.sources.clear(); // an earlier job has written all of it
            } else if (dump_ && !std::exchange(has_dumped_, true)) {
                item.is_dumped = true;
            }
        }
        if (item.ends_readout) {
            cutter_.reset();
            wanted_.clear();
        }
    }

    void compute_windows(Item& item)
    {
        for (Cut& each : item.cuts) {
            ChargeFrame& result = item.windows.emplace_back();
            if (!each.sources.empty()) {
                DenseFrame const adc = each.assemble(processor_.host_memory());
                each.sources.clear();
                result = processor_.process_window(adc.info, adc.samples,
                                                   std::exchange(item.is_dumped, false) ? &taps_ : nullptr);
            }
        }
    }

    void splice(Item& item)
    {
        Entry& latest = waiting_.emplace_back(std::move(item.entries.front()));
        item.entries.clear();
        if (latest.is_frame() && !splicer_) {
            splicer_.emplace(latest.ratio);
        }
        for (std::size_t index = 0; index < item.cuts.size(); ++index) {
            splicer_.value().add(item.cuts[index].window, std::move(item.windows[index]));
        }
        for (;
             !waiting_.empty() && (!waiting_.front().is_frame() || splicer_.value().reaches(waiting_.front().end_tick));
             waiting_.pop_front()) {
            if (Entry& entry = item.entries.emplace_back(std::move(waiting_.front())); entry.is_wanted()) {
                Scope const scope(events_, "frame");
                entry.charge = splicer_.value().take(entry.info, entry.first_tick, entry.end_tick);
            }
        }
        if (item.ends_readout) {
            splicer_.reset();
        }
    }

    void encode(Item& item)
    {
        for (Entry& entry : item.entries) {
            if (entry.is_wanted()) {
                Scope const scope(events_, "encode");
                entry.charge.info.number = entry.number;
                entry.outcome.rois = entry.charge.rois.size();
                entry.encoded = entry.output->encode(std::move(entry.charge));
            }
        }
    }

    /// It keeps the first failure rather than throw it, or oneTBB would leak the items in flight, with their files.
    void write(Item& item)
    {
        if (!failure_) {
            attempt(item, &Pipeline::write_entries);
            failure_ = item.failure;
        }
    }

    void write_entries(Item& item)
    {
        for (Entry const& entry : item.entries) {
            std::unique_lock lock = lock_outputs();
            if (entry.ends_output) {
                Scope const scope(events_, "commit");
                entry.output->finish(result_);
            } else if (!entry.is_done) {
                Scope scope(events_, "write");
                entry.output->append(entry.encoded, entry.outcome);
                scope.count_bytes(entry.encoded.empty() ? 0 : entry.encoded.front().stored.size);
                if (!entry.outcome.skipped.empty()) {
                    warn("skipped " + entry.outcome.skipped);
                }
            }
            lock.unlock();
            if (job_.on_progress && !entry.ends_output) {
                job_.on_progress(entry.progress);
            }
        }
    }

    void write_dump()
    {
        if (dump_) {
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
    bool has_dumped_ = false;
    std::atomic<bool> failed_ = false;

    std::mutex outputs_mutex_; ///< held while one is opened, written or sealed
    std::vector<std::weak_ptr<JobOutput>> outputs_;

    // Those of a continuous readout's two serial stages.
    std::optional<ReadoutCutter> cutter_;
    std::deque<std::pair<std::int64_t, std::int64_t>> wanted_; ///< the ticks of frames that are still to be written
    std::optional<ReadoutSplicer> splicer_;
    std::deque<Entry> waiting_;

    // The last stage's own.
    FileJobResult result_;
    std::exception_ptr failure_;
};

} // namespace

FileJobResult process_files(Processor& processor, FileJob const& job)
{
    return Pipeline(processor, job).run();
}

} // namespace wirespeed
