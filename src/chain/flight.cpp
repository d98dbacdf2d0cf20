#include "chain/flight.hpp"

namespace wirespeed {

Flight::Flight(DevicePool& devices, Samples const& adc, Observers& observers)
    : adc_(adc), turn_(devices, adc.data, adc.card), stages_(observers, devices[turn_.index()].is_cpu())
{
}

Flight::~Flight()
{
    try {
        if (is_under_way_) {
            wait();
        }
    } catch (std::exception const&) { // the failure that brought us here is the one to tell
    }
}

bool Flight::board(bool may_wait)
{
    workspace_ = turn_.borrow_workspace(may_wait);
    return workspace_ != nullptr;
}

void Flight::submit(std::shared_ptr<Backend> backend, std::span<int const> source_rows, Taps* taps)
{
    backend_ = std::move(backend);
    backend_->submit({adc_, source_rows, stages_.sink(), taps}, *workspace_);
    is_under_way_ = true;
}

PackedCharge Flight::wait()
{
    is_under_way_ = false;
    return backend_->wait(*workspace_);
}

} // namespace wirespeed
