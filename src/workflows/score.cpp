#include "workflows/score.hpp"

#include "chain/provenance.hpp"
#include "core/check.hpp"
#include "core/masks.hpp"
#include "io/frame_reader.hpp"

namespace wirespeed {

Scores score(ScoreJob const& job)
{
    FrameReader results(job.result, {job.tag});
    FrameReader truths(job.truth);
    Detector const detector(description_for({job.truth, job.result}, job.detector), Detector::Needs::wires);
    Scores scores;
    for (;; ++scores.frames) {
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
        std::set<int> left_out;
        for (MaskedSpan const& span :
             job.only_live ? spans_of(result.info.masks, bad_mask) : std::span<MaskedSpan const>()) {
            left_out.insert(span.channel);
        }
        in_context(stored_result->place() + ", against " + stored_truth->place(), [&] {
            sim::tally(detector, {result.info, result.samples}, {truth.info, truth.samples}, scores.planes, left_out);
        });
    }
}

} // namespace wirespeed
