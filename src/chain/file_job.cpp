#include "chain/file_job.hpp"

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
    OpenOutput(OutputPlan const& planned, std::pmr::memory_resource* memory)
        : plan(planned), writer(plan.path, "*", memory)
    {
    }

    OutputPlan const& plan;
    FrameWriter writer;
    std::map<int, std::filesystem::path const*> origins; ///< the input that each frame number came from
};

/// A frame on its way through the pipeline or, without `stored`, the end of an output.
struct Item {
    std::shared_ptr<OpenOutput> output;
    std::optional<StoredFrame> stored;
    int number = 0;
    Progress progress;

    std::optional<DenseFrame> adc;
    ChargeFrame charge;
    EncodedFrame encoded;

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
                if (item->stored && !item->failure) {
                    attempt(*item, work);
                }
                return item;
            });
        };
        // A CPU puts all its threads on one frame, so a second frame would only hold a thread that waits.
        bool const overlaps = processor_.device().frames_in_flight() > 1;
        int const threads = processor_.threads().count();
        processor_.threads().run([&] {
            tbb::parallel_pipeline(
                overlaps ? threads + 1 : std::min(threads, 4),
                tbb::make_filter<void, ItemPointer>(filter_mode::serial_in_order, source) &
                    stage(filter_mode::parallel, &Pipeline::decode) &
                    stage(overlaps ? filter_mode::parallel : filter_mode::serial_in_order, &Pipeline::compute) &
                    stage(filter_mode::parallel, &Pipeline::encode) &
                    tbb::make_filter<ItemPointer, void>(filter_mode::serial_in_order,
                                                        [this](ItemPointer const& item) { write(*item); }));
        });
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
            output_ = std::make_shared<OpenOutput>(plans_[next_plan_], &dense_memory_);
            next_input_ = 0;
        }
        item.output = output_;
        std::vector<std::filesystem::path> const& inputs = output_->plan.inputs;
        while (!reader_ || !(item.stored = reader_->next())) {
            reader_.reset();
            if (next_input_ == inputs.size()) {
                output_.reset();
                ++next_plan_;
                return;
            }
            reader_.emplace(inputs[next_input_++], job_.tag, processor_.device().host_memory());
            ++files_opened_;
            frames_before_file_ = frames_read_;
        }
        admit(item, inputs[next_input_ - 1]);
    }

    void admit(Item& item, std::filesystem::path const& input)
    {
        StoredFrame const& stored = item.stored.value();
        if (is_charge_tag(stored.tag())) {
            refuse("{}: the tag \"{}\" marks charge that has been processed already, not ADC counts", stored.place(),
                   stored.tag());
        }
        item.number = job_.renumber ? static_cast<int>(output_->origins.size()) : stored.number();
        if (auto const [earlier, is_new] = output_->origins.emplace(item.number, &input); !is_new) {
            refuse("{}: {} has a frame {} too; give --renumber, or a folder as the output", stored.place(),
                   earlier->second->string(), item.number);
        }
        if (item.number < 0) {
            refuse("{}: Wire-Cell cannot read a negative frame number; give --renumber", stored.place());
        }
        item.progress.frames = ++frames_read_;
        if (std::optional<int> const count = reader_.value().frame_count()) {
            item.progress.total = (frames_before_file_ + *count) * std::ssize(job_.inputs) / files_opened_;
        }
    }

    void decode(Item& item)
    {
        Scope scope(events_, "decode");
        Samples const& samples = item.adc.emplace(item.stored.value().load()).samples;
        scope.count_bytes(size_of(samples.type) * samples.rows * samples.ticks);
    }

    void compute(Item& item)
    {
        Taps* const taps = dump_ && item.progress.frames == 1 ? &taps_ : nullptr;
        DenseFrame const& adc = item.adc.value();
        item.charge =
            in_context(item.stored.value().place(), [&] { return processor_.process(adc.info, adc.samples, taps); });
        item.charge.info.number = item.number;
        item.adc.reset();
    }

    void encode(Item& item)
    {
        Scope const scope(events_, "encode");
        item.encoded = item.output->writer.encode(item.charge);
    }

    void write(Item const& item)
    {
        if (item.failure) {
            std::rethrow_exception(item.failure);
        }
        if (!item.stored) {
            finish(*item.output);
            return;
        }
        {
            Scope scope(events_, "write");
            item.output->writer.append(item.encoded);
            scope.count_bytes(item.encoded.front().stored.size());
        }
        ++result_.frames;
        result_.rois += item.charge.rois.size();
        if (job_.on_progress) {
            job_.on_progress(item.progress);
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
    RecyclingMemory dense_memory_;
    std::atomic<bool> failed_ = false;

    // The first stage's own.
    std::size_t next_plan_ = 0;
    std::size_t next_input_ = 0;
    std::shared_ptr<OpenOutput> output_;
    std::optional<FrameReader> reader_;
    int files_opened_ = 0;
    int frames_read_ = 0;
    int frames_before_file_ = 0;

    // The last stage's own.
    FileJobResult result_;
};

} // namespace

FileJobResult process_files(Processor& processor, FileJob const& job)
{
    return Pipeline(processor, job).run();
}

} // namespace wirespeed
