#include "files/job_source.hpp"

#include "core/check.hpp"

namespace wirespeed {

JobSource::JobSource(FileJob const& job, std::pmr::memory_resource* memory, Opener open)
    : job_(job), memory_(memory), open_(std::move(open)), plans_(plan_outputs(job.inputs, job.output, {job.dump}))
{
}

JobEntry JobSource::next()
{
    if (!output_) {
        output_ = open_(plans_[next_plan_]);
        next_input_ = entries_ = 0;
        origins_.clear();
    }
    JobEntry entry{.output = output_, .is_done = output_->was_finished() || entries_ < output_->frames_done()};
    try {
        // The frames of a finished output matter only as the start of a continuous readout.
        if ((output_->was_finished() && !job_.continuous) || !read(entry)) {
            ++next_plan_;
            return {.output = std::move(output_), .ends_output = true};
        }
        admit(entry);
    } catch (InputError const& error) {
        if (!job_.keep_going && !entry.is_done) {
            throw;
        }
        entry.outcome.skipped = error.what();
    }
    ++entries_;
    entry.outcome.input = next_input_ - 1;
    entry.progress.frames = ++frames_read_;
    if (std::optional<int> const count = reader_ ? reader_->frame_count() : std::nullopt) {
        entry.progress.total = (frames_before_file_ + *count) * std::ssize(job_.inputs) / files_opened_;
    }
    return entry;
}

bool JobSource::read(JobEntry& entry)
{
    while (!reader_ || !(entry.stored = reader_->next())) {
        reader_.reset();
        if (next_input_ == output_->plan().inputs.size()) {
            return false;
        }
        ++files_opened_;
        frames_before_file_ = frames_read_;
        output_->note_input(next_input_++);
        bool const salvages = job_.keep_going || entry.is_done; // as the earlier job may have done
        std::filesystem::path const& input = output_->plan().inputs[next_input_ - 1];
        reader_.emplace(input, ReadOptions{job_.tag, job_.channel_map, salvages, memory_, output_->joins_sequences(),
                                           job_.name_of(input)});
    }
    return true;
}

void JobSource::admit(JobEntry& entry)
{
    StoredFrame const& stored = entry.stored.value();
    entry.outcome.warnings = stored.doubts();
    if (stored.is_charge()) {
        refuse("{}: {} charge that has been processed already, not ADC counts", stored.place(),
               stored.is_sparse() ? "a sparse frame is" : fmt::format("the tag \"{}\" marks", stored.tag()));
    }
    entry.number = job_.renumber ? static_cast<int>(entries_) : stored.number();
    if (auto const [earlier, is_new] = origins_.emplace(entry.number, next_input_ - 1); !is_new) {
        refuse("{}: {} has a frame {} too; give --renumber{}", stored.place(),
               job_.name_of(output_->plan().inputs[earlier->second]), entry.number,
               earlier->second == next_input_ - 1 ? "" : ", or a folder as the output");
    }
    if (entry.number < 0) {
        refuse("{}: Wire-Cell cannot read a negative frame number; give --renumber", stored.place());
    }
}

} // namespace wirespeed
