#pragma once

#include "core/scope.hpp"
#include "files/file_job.hpp"
#include "files/journal.hpp"
#include "files/outputs.hpp"

#include <deque>

namespace wirespeed {

/// One output of a job. Until it is whole it is "OUT.partial", with a journal from which a later job can go on.
/// Its `writer` may encode on any thread, and `note_input` may run beside the rest; otherwise one thread at a time may
/// use it.
class JobOutput {
  public:
    /// What became of one frame of the input.
    struct Outcome {
        std::size_t input = 0; ///< among the plan's
        std::size_t rois = 0;
        std::string skipped;               ///< the cause, if it was not written
        std::vector<std::string> warnings; ///< why it may be wrong
    };

    /// With `job.resume`, it refuses earlier work whose inputs, model or settings were different.
    /// \param provenance  the Processor's
    JobOutput(OutputPlan const& plan, FileJob const& job, nlohmann::json provenance);
    JobOutput(JobOutput const&) = delete;
    JobOutput& operator=(JobOutput const&) = delete;
    ~JobOutput() { seal(); }

    OutputPlan const& plan() const { return plan_; }

    /// Whether an earlier job finished it; and if not, how many frames of the input that job dealt with.
    bool was_finished() const { return was_finished_; }
    std::size_t frames_done() const { return frames_done_; }

    /// A job that is resumed reads its inputs as it did when it began.
    bool joins_sequences() const { return version_ >= 2; }

    /// Takes an input's hash, before its first frame is read.
    void note_input(std::size_t index);

    FrameWriter const& writer() const { return writer_.value(); }
    void append_ahead(PackedMember const& piece);
    void append(EncodedFrame const& frame, Outcome const& outcome);

    /// Gives it its name and its provenance, unless every frame was skipped, and adds it to `result`.
    void finish(FileJobResult& result);

    /// Leaves the frames so far as a valid archive under the partial name, or nothing if there are none. Never throws.
    void seal() noexcept;

  private:
    /// A frame's line of the journal.
    struct Line {
        Outcome outcome;
        ArchiveMark mark; ///< after the frame, if it was written
        std::shared_ptr<nlohmann::json const> device;

        bool is_written() const { return outcome.skipped.empty(); }
    };

    Line parse_line(nlohmann::json const& line) const;
    nlohmann::json to_json(Line const& line) const;
    std::vector<ArchiveMark> marks() const;
    /// These two give false if there is nothing worth going on from. Their errors give the cause without the path.
    bool resume(std::vector<nlohmann::json> lines);
    bool keep_finished();

    void take_version(int version);
    void check_same_job(nlohmann::json const& earlier, std::vector<nlohmann::json> const& lines);
    void take_up(std::vector<nlohmann::json> const& lines);
    nlohmann::json describe_work() const;
    void check_unsummed_frames(std::filesystem::path const& partial);
    void checkpoint();
    void close_what_fits();
    void discard();

    OutputPlan const& plan_;
    FileJob const& job_;
    nlohmann::json provenance_;
    std::shared_ptr<nlohmann::json const> device_;
    int version_;                    ///< of the journal
    std::optional<Journal> journal_; ///< empty once nothing more will be written
    std::optional<FrameWriter> writer_;
    std::vector<std::string> input_hashes_;
    std::deque<Line> lines_; ///< one for each frame of the input so far

    std::size_t frames_done_ = 0;

    bool was_finished_ = false;
    bool is_torn_ = false; ///< a write has failed part of the way
    Clock::time_point next_checkpoint_;
};

} // namespace wirespeed
