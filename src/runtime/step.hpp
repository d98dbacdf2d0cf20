#pragma once

#include "runtime/frame_job.hpp"

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wirespeed {

namespace cpu {
class Frame;
}
namespace gpu {
class Recorder;
}
class Dump;

/// One step of the chain, with its tables. It never changes, so every frame and every device shares it.
class Step {
  public:
    /// An array lives from the first step that writes it to the last that names it.
    struct Arrays {
        std::vector<ArrayRef> reads;
        std::vector<ArrayRef> writes; ///< with those that it changes in place
    };

    /// \param name, plane  as profiles show it: "deconvolve", "U"
    explicit Step(std::string_view name, std::string_view plane = {})
        : name_(std::string(name) + (plane.empty() ? "" : " ") + std::string(plane))
    {
    }
    Step(Step const&) = delete;
    Step& operator=(Step const&) = delete;
    virtual ~Step() = default;

    std::string const& name() const { return name_; }

    /// Whether frames of this shape go through it.
    virtual bool applies(FrameShape const& /*shape*/) const { return true; }
    /// It may use no others.
    virtual Arrays arrays(FrameShape const& shape) const = 0;
    /// Those that its kernels read. They go to a card once.
    virtual std::vector<Bytes> tables() const { return {}; }

    /// Does the work on the CPU.
    virtual void run(cpu::Frame& frame) const = 0;
    /// Lists the launches that do it on a GPU. The list then serves every frame of that shape.
    virtual void record(gpu::Recorder& gpu) const = 0;
    /// Gives its stage arrays, once it has run.
    virtual void dump(Dump& /*dump*/) const {}

  private:
    std::string name_;
};

/// For `Step::tables`.
template <class... Ranges>
std::vector<Bytes> table_list(Ranges const&... tables)
{
    return {std::as_bytes(std::span(tables))...};
}

/// Where a step stands in a chain. The branches of a fork use none of one another's results, so a card may run them at
/// the same time.
struct Strand {
    int fork = 0; ///< 0 outside any
    int branch = 0;

    bool operator==(Strand const&) const = default;
};

/// The steps for the frames of one shape of anode that pad to one length.
struct Chain {
    template <class Kind, class... Arguments>
    void add(Arguments const&... arguments)
    {
        steps.push_back(std::make_unique<Kind>(arguments...));
        strands.push_back(open_strand);
    }
    template <class Kind, class... Arguments>
    void add_if(auto const& is_wanted, Arguments const&... arguments)
    {
        if (is_wanted) {
            add<Kind>(arguments...);
        }
    }

    /// A fork, with a branch for each of `parts`, whose steps `add_steps(part)` adds.
    void add_for_each(auto const& parts, auto const& add_steps)
    {
        open_strand.fork = static_cast<int>(steps.size()) + 1;
        for (auto const& part : parts) {
            add_steps(part);
            ++open_strand.branch;
        }
        open_strand = {};
    }

    std::vector<std::unique_ptr<Step const>> steps;
    std::vector<Strand> strands; ///< for each step
    Strand open_strand;          ///< that of the next to be added
    int rows;                    ///< of the anode
    int length;                  ///< ticks, with the padding
    TickRatio ratio;
    int outputs = 1; ///< as ResultLayout has it
};

} // namespace wirespeed
