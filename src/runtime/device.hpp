#pragma once

#include "core/threads.hpp"
#include "network/model.hpp"
#include "runtime/step.hpp"

#include <memory>
#include <memory_resource>
#include <optional>
#include <string>

/// The seam between the engine and the hardware: a whole frame of one anode goes in, and its ROIs come out.
namespace wirespeed {

/// The host memory for one frame in flight. It grows to suit each Backend of its Device that uses it.
class Workspace {
  public:
    virtual ~Workspace() = default;
};

/// A chain, loaded on a device. Any number of threads may use it at once, each with a workspace of its own.
class Backend {
  public:
    virtual ~Backend() = default;

    /// Starts on a frame of the length that the chain was made for. A GPU returns before it is done.
    virtual void submit(FrameJob const& job, Workspace& workspace) = 0;

    /// Waits for the frame that was last submitted with `workspace`.
    virtual PackedCharge wait(Workspace& workspace) = 0;
};

struct DeviceSettings {
    std::shared_ptr<Model const> model; ///< null if no plan will use a network
    Precision precision = Precision::automatic;
    std::shared_ptr<Threads> threads;
    GpuSettings gpu;
};

/// Works on frames in a card's own memory, for callers that keep them there. Each call is complete on return.
class CardArrays {
  public:
    virtual ~CardArrays() = default;

    /// As `Samples::card` has it.
    virtual int card() const = 0;
    /// Waits for the work in the card's default stream, in which a caller may still be making its samples.
    virtual void await_caller() = 0;

    /// [row][tick] on the card. It may outlive this.
    virtual std::shared_ptr<float> dense(ChargeFrame const& frame) = 0;
};

class FrameServer;

/// A CPU or a GPU, with the network loaded on it. It must outlive what it makes. Thread-safe.
class Device {
  public:
    virtual ~Device() = default;

    /// As `--device` takes it: "cuda:0".
    virtual std::string name() const = 0;

    /// The hardware: "NVIDIA H100 80GB HBM3".
    virtual std::string product() const = 0;

    /// As NVML or sysfs gives it; empty if it has none.
    virtual std::string uuid() const { return {}; }

    /// Whether the job's own threads do its work.
    virtual bool is_cpu() const = 0;
    /// The NUMA node that it is attached to, if that is known.
    virtual std::optional<int> numa_node() const = 0;
    /// Bits of the floats that the network computes in.
    virtual int network_bits() const = 0;

    /// How many workspaces it takes to keep the device busy.
    virtual int frames_in_flight() const = 0;

    /// Host memory from which the device reads samples fastest.
    virtual std::pmr::memory_resource* host_memory() = 0;
    /// Null if it takes frames from the host only.
    virtual CardArrays* arrays() { return nullptr; }
    /// If it is not null, frames go there whole, and no chain is loaded here.
    virtual FrameServer* server() { return nullptr; }

    virtual std::unique_ptr<Workspace> new_workspace() = 0;
    virtual std::unique_ptr<Backend> load(std::shared_ptr<Chain const> chain) = 0;
};

} // namespace wirespeed
