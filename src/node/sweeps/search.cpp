#include "node/sweeps/search.hpp"

#include "core/error.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

namespace wirespeed::node {
namespace {

class Climber {
  public:
    Climber(std::function<double(Choice const&)> const& measure, std::function<bool()> const& has_time)
        : measure_(measure), has_time_(has_time)
    {
    }

    SearchResult climb(std::vector<Knob> const& knobs, Choice const& first)
    {
        measure_noise(first);
        std::size_t farthest = 0;
        for (Knob const& knob : knobs) {
            farthest = std::max(farthest, knob.reach);
        }
        for (bool has_moved = true; has_moved && !result_.ran_out_of_time;) {
            has_moved = false;
            // Near steps of every knob first, in case the time runs out.
            for (int distance = 1; std::cmp_less_equal(distance, farthest); ++distance) {
                for (Knob const& knob : knobs) {
                    while (step(knob, distance) || step(knob, -distance)) {
                        has_moved = true;
                    }
                }
            }
        }
        result_.first_score = mean_of(first);
        result_.best_score = mean_of(result_.best);
        return result_;
    }

  private:
    void measure_noise(Choice const& first)
    {
        constexpr int repeats = 4;
        result_.best = first;
        tried_.insert(first);
        result_.trials.push_back({first, measure_(first)}); // whatever the time, and a refusal is the caller's to hear
        while (result_.trials.size() < repeats && score_of(first) > 0) {
        }
        double squares = 0;
        for (Trial const& trial : result_.trials) {
            squares += trial.score ? std::pow(*trial.score / mean_of(first) - 1, 2) : 0;
        }
        result_.noise = std::sqrt(squares / static_cast<double>(std::max<std::size_t>(result_.trials.size() - 1, 1)));
    }

    bool step(Knob const& knob, int distance)
    {
        // A first value that is not among the knob's lies between two of them.
        double const now = result_.best.at(knob.name);
        auto const place = distance > 0
                               ? std::ranges::upper_bound(knob.values, now) - knob.values.begin() + distance - 1
                               : std::ranges::lower_bound(knob.values, now) - knob.values.begin() + distance;
        if (std::cmp_greater(std::abs(distance), knob.reach) || place < 0 || place >= std::ssize(knob.values)) {
            return false;
        }
        Choice rival = result_.best;
        rival[knob.name] = knob.values[place];
        double const factor = 1 + std::max(0.02, 2 * result_.noise);
        if (!tried_.insert(rival).second || score_of(rival) <= factor * mean_of(result_.best)) {
            return false;
        }
        // The trial that made it look good is left out: the best of many is likely to have been lucky.
        std::array<double, 4> scores{};
        for (std::size_t turn = 0; turn < scores.size(); ++turn) {
            scores[turn] = score_of(turn % 2 == 0 ? result_.best : rival);
        }
        if (std::ranges::min(scores) == 0 || scores[1] + scores[3] <= factor * (scores[0] + scores[2]) ||
            std::min(scores[1], scores[3]) <= std::max(scores[0], scores[2])) {
            return false;
        }
        result_.best = rival;
        return true;
    }

    /// 0 if it is refused, or there is no time.
    double score_of(Choice const& choice)
    {
        result_.ran_out_of_time = result_.ran_out_of_time || !has_time_();
        if (result_.ran_out_of_time) {
            return 0;
        }
        Trial trial{choice};
        try {
            trial.score = measure_(choice);
        } catch (InputError const& error) {
            trial.refusal = error.what();
        }
        return result_.trials.emplace_back(std::move(trial)).score.value_or(0);
    }

    double mean_of(Choice const& choice) const
    {
        double sum = 0;
        int count = 0;
        for (Trial const& trial : result_.trials) {
            if (trial.choice == choice && trial.score) {
                sum += *trial.score;
                ++count;
            }
        }
        return sum / count;
    }

    std::function<double(Choice const&)> const& measure_;
    std::function<bool()> const& has_time_;
    std::set<Choice> tried_;
    SearchResult result_;
};

} // namespace

SearchResult search(std::vector<Knob> const& knobs, Choice const& first,
                    std::function<double(Choice const&)> const& measure, std::function<bool()> const& has_time)
{
    return Climber(measure, has_time).climb(knobs, first);
}

} // namespace wirespeed::node
