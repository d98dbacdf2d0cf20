#pragma once

#include "chain/device_pool.hpp"
#include "chain/observers.hpp"

namespace wirespeed {

/// One anode's frame on its way through a device. A thread may have several under way.
class Flight {
  public:
    Flight(DevicePool& devices, Samples const& adc, Observers& observers);
    Flight(Flight const&) = delete;
    Flight& operator=(Flight const&) = delete;

    /// Waits for a frame that has been submitted, since the device may still be reading the caller's samples.
    ~Flight();

    DevicePool::Turn& turn() { return turn_; }

    /// Takes a workspace. False if none is free, and it may not wait.
    bool board(bool may_wait);

    void submit(std::shared_ptr<Backend> backend, std::span<int const> source_rows, Taps* taps);

    /// The result lasts as long as this does.
    PackedCharge wait();

  private:
    Samples adc_;
    DevicePool::Turn turn_;
    std::shared_ptr<Backend> backend_;
    WorkspacePool::Lease workspace_;
    Observers::Stages stages_;
    bool is_under_way_ = false;
};

} // namespace wirespeed
