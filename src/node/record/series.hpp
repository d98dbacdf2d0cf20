#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

namespace wirespeed::node {

/// One quantity against time, in bounded memory: as it grows, neighbouring samples are merged, but every stretch keeps
/// its lowest and highest. Statistics of the whole are exact. Each is absent if there is no sample to take it from.
class Series {
  public:
    struct Point {
        double time_s;
        double value; ///< NaN for a gap
    };

    /// In order of time.
    /// \param weight  in means
    void add(double time_s, std::optional<double> value, double weight = 1);

    /// Merges samples until at most so many stretches are left. Add no more after it.
    void thin(std::size_t stretches) { stretches_ = merged(stretches_.size() / stretches + 1); }
    static constexpr std::size_t fewest_for_trends = 100;

    bool empty() const { return !last_; }
    std::optional<double> last() const { return last_; }
    std::optional<double> peak() const;

    std::optional<double> least(double from_s = -forever, double until_s = forever) const;
    std::optional<double> mean(double from_s = -forever, double until_s = forever) const;

    /// At most `points` samples, with every peak and dip that can be told apart at that scale.
    std::vector<Point> outline(std::size_t points) const;

  private:
    static constexpr double forever = std::numeric_limits<double>::infinity();

    struct Stretch {
        double start_s = 0;
        Point low{0, forever};
        Point high{0, -forever};
        double weighted_sum = 0;
        double weight = 0;

        bool has_values() const { return low.value <= high.value; }
        void absorb(Stretch const& other);
    };

    Stretch between(double from_s, double until_s) const;
    std::vector<Stretch> merged(std::size_t at_a_time) const;

    std::vector<Stretch> stretches_;
    std::size_t samples_ = 0;
    std::size_t samples_per_stretch_ = 1;
    std::optional<double> last_;
};

} // namespace wirespeed::node
