#pragma once

#include "core/buffer.hpp"
#include "runtime/frame_job.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

/// Frames and their results as the tensors of a Triton model. docs/triton.md lists them.
namespace wirespeed::triton {

struct Tensor {
    std::string type; ///< as Triton names it: "INT16"
    std::vector<std::int64_t> shape;
    Bytes bytes;    ///< aligned for the type
    Buffer storage; ///< empty if the bytes are borrowed
};

using Tensors = std::map<std::string, Tensor>;

/// The back end begins its refusals with these. Any other error may pass, so a client tries again.
inline constexpr std::string_view bad_input_prefix = "bad input: ";
inline constexpr std::string_view bad_setup_prefix = "bad setup: ";

struct Request {
    FrameInfo info;
    std::optional<Adc> adc;   ///< without samples, it asks for the provenance
    std::optional<int> anode; ///< the only one that is wanted
    std::string settings;     ///< JSON that the server must agree with; or empty
};

/// The room that `encode` needs for these samples.
std::size_t sample_bytes(Adc const& adc);

/// The samples are copied into `room`, which one tensor then borrows.
Tensors encode(Request const& request, std::span<std::byte> room);

/// It borrows the samples, and nothing else.
/// \param most_samples  channels times ticks
Request decode_request(Tensors const& tensors, std::int64_t most_samples);

/// It borrows the frame's arrays.
/// \param provenance  JSON to go with it; or empty
Tensors encode(ChargeFrame const& frame, std::string const& provenance);

/// Both refuse tensors that contradict each other.
ChargeFrame decode_result(Tensors const& tensors);
std::string decode_provenance(Tensors const& tensors);

} // namespace wirespeed::triton
