#include "network/onnx/runtime.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"
#include "core/log.hpp"
#include "core/recent_cache.hpp"
#include "network/onnx/session.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <cmath>

namespace wirespeed {
namespace {

/// Where one tile lies along an axis.
struct TileSpan {
    int first;
    int first_kept;
    int end_kept;
};

/// Neighbours overlap by a quarter or more, so that each pixel is taken from a tile that shows its surroundings.
std::vector<TileSpan> tiles_along(int length, int tile)
{
    std::vector<TileSpan> spans = {{0, 0, length}};
    while (spans.back().first + tile < length) {
        int const first = std::min(spans.back().first + tile - tile / 4, length - tile);
        spans.back().end_kept = (first + spans.back().first + tile + 1) / 2;
        spans.push_back({first, spans.back().end_kept, length});
    }
    return spans;
}

} // namespace

class OnnxRuntime::Runner {
  public:
    Runner(std::filesystem::path const& model, Signature signature, int threads)
        : signature_(std::move(signature)), fixed_(turned(signature_.size)), session_(model, threads)
    {
    }

    // NOLINTNEXTLINE(readability-non-const-parameter): they are written through `job`
    void run(float const* pixels, int pitch, Extent image, float* logits) const
    {
        Job const job{pixels, pitch, image, logits};
        bool is_done = false;
        Extent const tile = *tiles_.get(image, [&] {
            is_done = true;
            return std::make_shared<Extent const>(run_at_first_fit(job));
        });
        if (!is_done) {
            run_tiles(job, tile);
        }
    }

  private:
    struct Job {
        float const* pixels;
        int pitch;
        Extent image;
        float* logits;
    };

    /// Between rows by slices, and the file's order of the axes.
    Extent turned(Extent size) const { return signature_.slices_first ? size.swapped() : size; }

    std::size_t index_in(Extent tile, int row, int slice) const
    {
        return signature_.slices_first ? std::size_t{1} * slice * tile.height + row
                                       : std::size_t{1} * row * tile.width + slice;
    }

    /// A file does not say which sizes its poolings and patches take, so they are tried. Returns the one that did.
    Extent run_at_first_fit(Job const& job) const
    {
        constexpr int most_multiple = 512;
        for (int multiple = 1;; multiple *= 2) {
            auto const at = [&](int unit) {
                return Extent{fixed_.height > 0 ? fixed_.height : round_up(job.image.height, unit),
                              fixed_.width > 0 ? fixed_.width : round_up(job.image.width, unit)};
            };
            if (multiple < most_multiple && at(2 * multiple) == at(multiple)) {
                continue;
            }
            try {
                run_tiles(job, at(multiple));
                return at(multiple);
            } catch (InputError const& error) {
                if (multiple == most_multiple || dynamic_cast<SetupError const*>(&error) != nullptr) {
                    throw;
                }
            }
        }
    }

    void run_tiles(Job const& job, Extent tile) const
    {
        if ((job.image.height > tile.height || job.image.width > tile.width) && !has_warned_.exchange(true)) {
            warn(fmt::format("the network takes only {} rows by {} slices, so it sees a plane in tiles; export it with "
                             "dynamic sizes for it to see a plane whole",
                             tile.height, tile.width));
        }
        for (TileSpan const& rows : tiles_along(job.image.height, tile.height)) {
            for (TileSpan const& slices : tiles_along(job.image.width, tile.width)) {
                run_tile(job, tile, rows, slices);
            }
        }
    }

    void run_tile(Job const& job, Extent tile, TileSpan rows, TileSpan slices) const
    {
        std::vector<std::int64_t> const axes = {turned(tile).height, turned(tile).width};
        onnx_file::Session::Array input{{1, signature_.channels, axes[0], axes[1]},
                                        std::vector<float>(signature_.channels * tile.area())};
        for (int row = 0; row < std::min(tile.height, job.image.height); ++row) {
            for (int slice = 0; slice < std::min(tile.width, job.image.width); ++slice) {
                float const* const pixel =
                    job.pixels +
                    (std::size_t{1} * (rows.first + row) * job.image.width + slices.first + slice) * job.pitch;
                for (int channel = 0; channel < signature_.channels; ++channel) {
                    input.values[channel * tile.area() + index_in(tile, row, slice)] = pixel[channel];
                }
            }
        }

        auto const [shape, values] = session_.run(signature_.input, input, signature_.output);
        if (values.size() != tile.area() || shape.size() < 2 ||
            !std::equal(axes.begin(), axes.end(), shape.end() - 2)) {
            refuse("the network's result must be one channel of the input's size, but {} gives {}", input.shape, shape);
        }
        for (int row = rows.first_kept; row < rows.end_kept; ++row) {
            for (int slice = slices.first_kept; slice < slices.end_kept; ++slice) {
                job.logits[std::size_t{1} * row * job.image.width + slice] =
                    logit_of(values[index_in(tile, row - rows.first, slice - slices.first)]);
            }
        }
    }

    static float logit_of(float probability)
    {
        constexpr float rounding = 1e-5F; // its sigmoid is an approximation
        bool const is_probability = probability >= -rounding && probability <= 1 + rounding;
        if (!is_probability) {
            throw SetupError(
                fmt::format("the network gives {}, which is no probability; it must end in a sigmoid", probability));
        }
        probability = std::clamp(probability, 0.F, 1.F);
        return std::log(probability / (1 - probability));
    }

    Signature signature_;
    Extent fixed_; ///< rows by slices
    onnx_file::Session session_;
    mutable RecentCache<Extent, Extent const> tiles_{64}; ///< by image
    mutable std::atomic<bool> has_warned_ = false;
};

OnnxRuntime::OnnxRuntime(std::filesystem::path const& model, Signature signature, int threads)
{
    std::vector<float> const pixel(signature.channels);
    float logit = 0;
    runner_ = std::make_unique<Runner>(model, std::move(signature), threads);
    runner_->run(pixel.data(), 0, {1, 1}, &logit); // refuse now what would fail on the first frame
}

OnnxRuntime::~OnnxRuntime() = default;

std::string OnnxRuntime::name()
{
    return "ONNX Runtime " + onnx_file::Session::version();
}

void OnnxRuntime::run(float const* pixels, int pitch, Extent image, float* logits) const
{
    as_setup([&] { in_context(name(), [&] { runner_->run(pixels, pitch, image, logits); }); });
}

} // namespace wirespeed
