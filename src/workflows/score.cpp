#include "workflows/score.hpp"

#include "core/check.hpp"
#include "core/masks.hpp"
#include "files/frame_reader.hpp"
#include "files/provenance.hpp"

namespace wirespeed {

void add_to_scores(Detector const& detector, sim::FrameView result, sim::FrameView truth, bool only_live,
                   Scores& scores)
{
    std::set<int> left_out;
    for (MaskedSpan const& span : only_live ? spans_of(result.info.masks, bad_mask) : std::span<MaskedSpan const>()) {
        left_out.insert(span.channel);
    }
    sim::tally(detector, result, truth, scores.planes, left_out);
    ++scores.frames;
}

Scores score(ScoreJob const& job)
{
    FrameReader results(job.result, {job.tag});
    FrameReader truths(job.truth);
    Detector const detector(description_for({job.truth, job.result}, job.detector), Detector::Needs::wires);
    Scores scores;
    while (true) {
        std::optional<StoredFrame> const stored_result = results.next();
        std::optional<StoredFrame> const stored_truth = truths.next();
        if (!stored_result && !stored_truth) {
            return scores;
        }
        if (!stored_result || !stored_truth) {
            refuse("{}: it ends after {} frames, but the other file has more",
                   (stored_result ? job.truth : job.result).string(), scores.frames);
        }
        DenseFrame const result = stored_result->load();
        DenseFrame const truth = stored_truth->load();
        in_context(stored_result->place() + ", against " + stored_truth->place(), [&] {
            add_to_scores(detector, {result.info, result.samples}, {truth.info, truth.samples}, job.only_live, scores);
        });
    }
}

} // namespace wirespeed
