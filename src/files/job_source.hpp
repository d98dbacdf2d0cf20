#pragma once

#include "files/frame_reader.hpp"
#include "files/job_output.hpp"

#include <map>

namespace wirespeed {

/// A frame of a job's input, or the end of an output.
struct JobEntry {
    std::shared_ptr<JobOutput> output;
    bool ends_output = false;
    bool is_done = false;              ///< an earlier job has dealt with it
    std::optional<StoredFrame> stored; ///< unless it could not even be found
    JobOutput::Outcome outcome;
    int number = 0; ///< in the output
    Progress progress;
};

/// Goes through a job's inputs in order, and opens each output as its turn comes.
class JobSource {
  public:
    using Opener = std::function<std::shared_ptr<JobOutput>(OutputPlan const&)>;

    JobSource(FileJob const& job, std::pmr::memory_resource* memory, Opener open);

    bool is_over() const { return next_plan_ == plans_.size(); }

    /// Throws what `keep_going` does not turn into a skipped frame.
    JobEntry next();

  private:
    bool read(JobEntry& entry);
    void admit(JobEntry& entry);

    FileJob const& job_;
    std::pmr::memory_resource* memory_;
    Opener open_;
    std::vector<OutputPlan> plans_;
    std::size_t next_plan_ = 0;
    std::optional<FrameReader> reader_;
    int files_opened_ = 0;
    int frames_read_ = 0;
    int frames_before_file_ = 0;

    // Of the output that is being filled.
    std::shared_ptr<JobOutput> output_;
    std::size_t next_input_ = 0;
    std::size_t entries_ = 0;
    std::map<int, std::size_t> origins_; ///< the input that each frame number came from
};

} // namespace wirespeed
