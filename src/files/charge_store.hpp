#pragma once

#include "core/frame.hpp"
#include "io/file.hpp"

#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace wirespeed {

/// A frame's result on its way to a file, put together from those of its anodes without copying them. Beyond a limit,
/// the charge waits on the disk, so that memory does not grow with the detector.
class ChargeStore {
  public:
    struct Row {
        std::int32_t channel;
        std::span<Roi const> rois;    ///< whose own `row` means nothing here
        std::optional<float> summary; ///< its noise, or else its threshold
        int part;
        std::size_t first_sample; ///< of the part's charge
        std::size_t samples;
    };

    /// Takes consecutive rows, and their ROIs' samples.
    using Use = std::function<void(std::span<Row const> rows, std::span<float const> charge)>;

    /// \param spill_path  where it may make a file, which has that name for an instant only; if empty, it makes none
    explicit ChargeStore(std::filesystem::path spill_path = {}) : spill_path_(std::move(spill_path)) {}

    /// The parts must begin together and have different channels. The frame is as long as the longest, and the rows of
    /// several come in the order of their channels. Their `charge` may have been taken out, if it is never to be
    /// `read`.
    void add(ChargeFrame part);

    /// Without its channels, which are the rows'.
    FrameInfo const& info() const { return info_; }
    int ticks() const { return ticks_; }
    std::vector<Row> const& rows() const { return rows_; }
    std::size_t roi_count() const;
    std::vector<std::string> const& warnings() const { return warnings_; }

    /// The same rows under the Wiener filter; null if the parts had none.
    std::shared_ptr<ChargeStore const> wiener() const { return wiener_; }

    /// Goes through any selection of `rows()`. Thread-safe.
    void read(std::span<Row const> rows, Use const& use) const;

  private:
    struct Part {
        std::vector<Roi> rois;
        std::vector<float> charge;
        std::optional<std::uint64_t> spilled_at; ///< a byte of the file
    };

    void spill(Part& part);

    std::filesystem::path spill_path_;
    std::unique_ptr<OutputFile> spill_;
    std::optional<InputFile> spilled_;
    std::size_t held_bytes_ = 0;

    FrameInfo info_;
    int ticks_ = 0;
    std::vector<std::string> warnings_;
    std::deque<Part> parts_;
    std::vector<Row> rows_;
    std::shared_ptr<ChargeStore> wiener_;
};

} // namespace wirespeed
