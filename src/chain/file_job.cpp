#include "chain/file_job.hpp"

#include "chain/continuous.hpp"
#include "chain/outputs.hpp"
#include "chain/provenance.hpp"
#include "core/check.hpp"
#include "io/frame_reader.hpp"
#include "io/frame_writer.hpp"

#include <oneapi/tbb/parallel_pipeline.h>

#include <atomic>
#include <exception>
#include <map>
#include <utility>

namespace wirespeed {
namespace {

struct OpenOutput {
    OpenOutput(OutputPlan const& planned, FrameFormat const& format) : plan(planned), writer(plan.path, format) {}

    OutputPlan const& plan;
    FrameWriter writer;
    std::map<int, std::filesystem::path const*> origins; ///< the input that each frame number came from
};

/// A frame or, without `stored`, the end of an output.
struct Entry {
    std::shared_ptr<OpenOutput> output;
    std::optional<StoredFrame> stored;
    int number = 0;
    Progress progress;
    std::shared_ptr<DenseFrame const> adc;
    ChargeFrame charge;
    std::int64_t first_tick = 0; ///< in a continuous readout
    std::int64_t end_tick = 0;
    std::size_t rois = 0;
    EncodedFrame encoded;
};

/// What goes through the pipeline: one entry. In a continuous readout, an entry has to wait for those after it, so
/// an item leaves with whichever have become ready.
struct Item {
    std::vector<Entry> entries;
    bool is_last = false;
    std::vector<Cut> cuts;
    std::vector<ChargeFrame> windows; ///< the result of each cut
    /// It travels to the last stage, so that all that comes before it is still written.
    std::exception_ptr failure;
};

using ItemPointer = std::shared_ptr<Item>;

class Pipeline {
  public:
    Pipeline(Processor& processor, FileJob const& job)
        : processor_(processor), job_(job), events_(processor.options().events),
          plans_(plan_outputs(job.inputs, job.output, {job.dump})),
          dump_(job.dump.empty() ? nullptr : create_archive(job.dump))
    {
    }

    FileJobResult run()
    {
        using tbb::filter_mode;
        auto const source = [this](tbb::flow_control& control) {
            auto item = std::make_shared<Item>();
            if (failed_ || next_plan_ == plans_.size()) {
                control.stop();
            } else {
                attempt(*item, &Pipeline::read);
            }
            return item;
        };
        auto const stage = [this](filter_mode mode, void (Pipeline::*work)(Item&)) {
            return tbb::make_filter<ItemPointer, ItemPointer>(mode, [this, work](ItemPointer item) {
                if (!item->failure) {
                    attempt(*item, work);
                }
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
            (this->*work)(item);
        } catch (...) {
            item.failure = std::current_exception();
            failed_ = true;
        }
    }

    void read(Item& item)
    {
        Scope const scope(events_, "read");
        if (!output_) {
            output_ = std::make_shared<OpenOutput>(plans_[next_plan_], job_.format);
            next_input_ = 0;
        }
        Entry& entry = item.entries.emplace_back(Entry{output_});
        std::vector<std::filesystem::path> const& inputs = output_->plan.inputs;
        while (!reader_ || !(entry.stored = reader_->next())) {
            reader_.reset();
            if (next_input_ == inputs.size()) {
                output_.reset();
                item.is_last = ++next_plan_ == plans_.size();
                return;
            }
            reader_.emplace(inputs[next_input_++], job_.tag, processor_.host_memory());
            ++files_opened_;
            frames_before_file_ = frames_read_;
        }
        admit(entry, inputs[next_input_ - 1]);
    }

    void admit(Entry& entry, std::filesystem::path const& input)
    {
        StoredFrame const& stored = entry.stored.value();
        if (stored.is_sparse()) {
            refuse("{}: it is a sparse frame of charge that has been processed already, not ADC counts",
                   stored.place());
        }
        if (is_charge_tag(stored.tag())) {
            refuse("{}: the tag \"{}\" marks charge that has been processed already, not ADC counts", stored.place(),
                   stored.tag());
        }
        entry.number = job_.renumber ? static_cast<int>(output_->origins.size()) : stored.number();
        if (auto const [earlier, is_new] = output_->origins.emplace(entry.number, &input); !is_new) {
            refuse("{}: {} has a frame {} too; give --renumber, or a folder as the output", stored.place(),
                   earlier->second->string(), entry.number);
        }
        if (entry.number < 0) {
            refuse("{}: Wire-Cell cannot read a negative frame number; give --renumber", stored.place());
        }
        entry.progress.frames = ++frames_read_;
        if (std::optional<int> const count = reader_.value().frame_count()) {
            entry.progress.total = (frames_before_file_ + *count) * std::ssize(job_.inputs) / files_opened_;
        }
    }

    void decode(Item& item)
    {
        if (Entry& entry = item.entries.front(); entry.stored) {
            Scope scope(events_, "decode");
            entry.adc = std::make_shared<DenseFrame const>(entry.stored->load());
            scope.count_bytes(size_of(entry.adc->samples.type) * entry.adc->samples.rows * entry.adc->samples.ticks);
        }
    }

    void compute_frame(Item& item)
    {
        if (Entry& entry = item.entries.front(); entry.stored) {
            Taps* const taps = dump_ && entry.progress.frames == 1 ? &taps_ : nullptr;
            entry.charge = in_context(entry.stored->place(),
                                      [&] { return processor_.process(entry.adc->info, entry.adc->samples, taps); });
            entry.adc.reset();
        }
    }

    void cut(Item& item)
    {
        Entry& entry = item.entries.front();
        entry.first_tick = cutter_.ticks();
        if (entry.stored) {
            entry.charge.info = entry.adc->info;
            in_context(entry.stored->place(), [&] { cutter_.add(std::move(entry.adc)); });
        }
        entry.end_tick = cutter_.ticks();
        item.cuts = cutter_.cut(item.is_last);
    }

    void compute_windows(Item& item)
    {
        for (Cut& cut : item.cuts) {
            DenseFrame const adc = cut.assemble(processor_.host_memory());
            cut.sources.clear();
            Taps* const taps = dump_ && cut.window.first_kept == 0 ? &taps_ : nullptr;
            item.windows.push_back(
                in_context(fmt::format("the readout from its tick {}, in frame {}", cut.window.first, adc.info.number),
                           [&] { return processor_.process(adc.info, adc.samples, taps); }));
        }
    }

    void splice(Item& item)
    {
        for (std::size_t index = 0; index < item.cuts.size(); ++index) {
            splicer_.add(item.cuts[index].window, std::move(item.windows[index]));
        }
        waiting_.push_back(std::move(item.entries.front()));
        item.entries.clear();
        for (; !waiting_.empty() && splicer_.reaches(waiting_.front().end_tick); waiting_.pop_front()) {
            if (Entry& entry = item.entries.emplace_back(std::move(waiting_.front())); entry.stored) {
                FrameInfo info = std::move(entry.charge.info);
                entry.charge = splicer_.take(entry.first_tick, entry.end_tick);
                info.channels = std::move(entry.charge.info.channels);
                entry.charge.info = std::move(info);
            }
        }
    }

    void encode(Item& item)
    {
        for (Entry& entry : item.entries) {
            if (entry.stored) {
                Scope const scope(events_, "encode");
                entry.charge.info.number = entry.number;
                entry.rois = entry.charge.rois.size();
                entry.encoded = entry.output->writer.encode(std::move(entry.charge));
            }
        }
    }

    /// It keeps the first failure rather than throw it, or oneTBB would leak the items in flight, with their files.
    void write(Item& item)
    {
        if (!failure_ && !item.failure) {
            attempt(item, &Pipeline::write_entries);
        }
        failure_ = failure_ ? failure_ : item.failure;
    }

    void write_entries(Item& item)
    {
        for (Entry const& entry : item.entries) {
            entry.stored ? append(entry) : finish(*entry.output);
        }
    }

    void append(Entry const& entry)
    {
        {
            Scope scope(events_, "write");
            entry.output->writer.append(entry.encoded);
            scope.count_bytes(entry.encoded.front().stored.size);
        }
        ++result_.frames;
        result_.rois += entry.rois;
        if (job_.on_progress) {
            job_.on_progress(entry.progress);
        }
    }

    void finish(OpenOutput& output)
    {
        Scope const scope(events_, "commit");
        auto record = nlohmann::json::parse(processor_.provenance());
        record["frames"] = output.origins.size();
        for (std::filesystem::path const& input : output.plan.inputs) {
            record["inputs"].push_back(std::filesystem::absolute(input).lexically_normal().string());
        }
        commit_with_provenance(output.writer, output.plan.path, record);
        result_.outputs.push_back(output.plan.path);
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
    FileJob const& job_;
    EventSink* events_;
    std::vector<OutputPlan> plans_;
    std::unique_ptr<ArchiveWriter> dump_;
    Taps taps_;

    std::atomic<bool> failed_ = false;

    // The first stage's own.
    std::size_t next_plan_ = 0;
    std::size_t next_input_ = 0;
    std::shared_ptr<OpenOutput> output_;
    std::optional<FrameReader> reader_;
    int files_opened_ = 0;
    int frames_read_ = 0;
    int frames_before_file_ = 0;

    // Those of a continuous readout's two serial stages.
    ReadoutCutter cutter_{{}};
    ReadoutSplicer splicer_{{}};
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
