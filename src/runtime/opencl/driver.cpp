#include "runtime/module.hpp"
#include "runtime/opencl/cards.hpp"
#include "runtime/opencl/convolution.hpp"
#include "runtime/opencl/fft.hpp"
#include "runtime/opencl/memory.hpp"
#include "runtime/opencl/stream.hpp"

#include <algorithm>

namespace wirespeed::opencl {
namespace {

/// What the runtime holds on a card. No call reports it. NVIDIA's is a bound from measurement, as for CUDA; the others'
/// is a guess.
std::size_t runtime_bytes(FoundCard const& found)
{
    if (is_nvidia(found.device)) {
        return (std::size_t(2) * property<cl_uint>(found.device, CL_DEVICE_MAX_COMPUTE_UNITS) + 330) << 20U;
    }
    return found.facts.info.is_gpu ? 256U << 20U : 0;
}

class Driver final : public gpu::Driver {
  public:
    explicit Driver(FoundCard const& found)
        : card_(found.device), facts_(found.facts), runtime_bytes_(runtime_bytes(found)),
          kernels_(card_, facts_.block_size)
    {
        facts_.block_size = kernels_.block_size();
    }

    gpu::CardFacts const& facts() const override { return facts_; }

    std::pmr::memory_resource* device_memory() override { return &memory_; }
    std::pmr::memory_resource* pinned_memory() override { return &pinned_; }
    bool is_pinned(void const* data) const override { return pinned_.holds(data); }
    std::size_t held_bytes() const override { return runtime_bytes_ + memory_.bytes(); }
    std::size_t result_footprint(std::size_t bytes) const override { return bytes; }

    std::unique_ptr<gpu::Stream> new_stream() override { return std::make_unique<Stream>(card_, kernels_); }
    std::unique_ptr<gpu::Event> new_event() override { return std::make_unique<Event>(); }
    std::unique_ptr<gpu::ResultBuffer> new_result_buffer() override
    {
        return opencl::new_result_buffer(card_, pinned_);
    }
    std::unique_ptr<gpu::Fft> new_fft(gpu::FftShape const& shape) override { return ffts_.make(shape); }

    Gathering gathers(layer::Convolution const& /*shape*/, int /*in_channels*/, int /*sources*/,
                      gpu::NetworkFacts /*network*/) const override
    {
        return Gathering::addend;
    }

    std::unique_ptr<gpu::Convolution> new_convolution(wirespeed::Program::Step const& step,
                                                      gpu::NetworkFacts /*network*/) override
    {
        return opencl::new_convolution(*this, std::get<layer::Convolution>(step.operation));
    }

  private:
    Card card_;
    gpu::CardFacts facts_;
    std::size_t runtime_bytes_;
    Kernels kernels_;
    CardMemory memory_{card_};
    PinnedMemory pinned_{card_};
    Ffts ffts_{card_};
};

std::vector<DeviceInfo> list_devices()
{
    std::vector<FoundCard> const cards = find_cards();
    if (cards.empty()) {
        return {{.name = "opencl", .obstacle = "no OpenCL driver offers a device (see /etc/OpenCL/vendors)"}};
    }
    std::vector<DeviceInfo> devices(cards.size());
    std::ranges::transform(cards, devices.begin(), [](FoundCard const& card) { return card.facts.info; });
    return devices;
}

std::unique_ptr<gpu::Driver> open_driver(int index)
{
    return std::make_unique<Driver>(find_cards().at(index));
}

} // namespace
} // namespace wirespeed::opencl

wirespeed::Module const* wirespeed_module(char const* build)
{
    static constexpr wirespeed::Module module{wirespeed::opencl::list_devices, wirespeed::opencl::open_driver};
    return build == wirespeed::build_id() ? &module : nullptr;
}
