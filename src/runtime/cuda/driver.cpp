#include "runtime/cuda/arrays.hpp"
#include "runtime/cuda/convolution.hpp"
#include "runtime/cuda/fft.hpp"
#include "runtime/cuda/graph_cache.hpp"
#include "runtime/cuda/kernel_table.hpp"
#include "runtime/cuda/narrow_convolution.hpp"
#include "runtime/module.hpp"

#include <fmt/format.h>

namespace wirespeed::cuda {
namespace {

cudaDeviceProp properties_of(int index)
{
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "asking about the card");
    return properties;
}

DeviceInfo describe(int index, cudaDeviceProp const& card)
{
    return {.name = fmt::format("cuda:{}", index),
            .product = card.name,
            .memory_bytes = card.totalGlobalMem,
            .obstacle =
                card.major < 8 ? fmt::format("its compute capability is {}.{}, below 8.0", card.major, card.minor) : "",
            .uuid = gpu::nvidia_uuid(std::as_bytes(std::span(&card.uuid, 1))),
            .is_gpu = true};
}

/// The card writes straight into host memory.
class MappedResult final : public gpu::ResultBuffer {
  public:
    explicit MappedResult(std::pmr::memory_resource* pinned) : pinned_(pinned) {}

    /// As an address in the null buffer, since one graph serves frames whose results go to different places.
    gpu::Address reserve(std::size_t bytes) override
    {
        result_.reserve(bytes, pinned_);
        return {nullptr, reinterpret_cast<gpu::Offset>(result_.data())};
    }

    std::byte const* fetch(std::size_t /*bytes*/) override { return result_.data(); }

  private:
    std::pmr::memory_resource* pinned_;
    Buffer result_;
};

class Driver final : public gpu::Driver {
  public:
    Driver(int index, cudaDeviceProp const& card)
        : index_(index), facts_{.info = describe(index, card),
                                .pci_address = fmt::format("{:04x}:{:02x}:{:02x}.0", card.pciDomainID, card.pciBusID,
                                                           card.pciDeviceID),
                                .has_halves = true,
                                .has_one_address_space = true,
                                .block_size = block_size,
                                .shared_bytes = card.sharedMemPerBlock,
                                .largest_allocation = card.totalGlobalMem},
          stack_bytes_(std::size_t(1024) * card.multiProcessorCount * card.maxThreadsPerMultiProcessor), memory_(index),
          pinned_(index), arrays_(new_arrays(index))
    {
    }

    gpu::CardFacts const& facts() const override { return facts_; }
    std::shared_ptr<void> enter() const override { return std::make_shared<OnDevice>(index_); }
    void trim() override
    {
        check(cudaDeviceSetLimit(cudaLimitStackSize, 0), "giving up the stack");
    } // it grows if need be
    CardArrays* arrays() override { return arrays_.get(); }

    std::pmr::memory_resource* device_memory() override { return &memory_; }
    std::pmr::memory_resource* pinned_memory() override { return &pinned_; }
    std::size_t result_footprint(std::size_t /*bytes*/) const override { return 0; }

    bool is_pinned(void const* data) const override
    {
        cudaPointerAttributes attributes{};
        check(cudaPointerGetAttributes(&attributes, data), "asking where the frame is");
        return attributes.type != cudaMemoryTypeUnregistered;
    }

    /// No call reports what the runtime holds, so that is a bound from measurement: the context, with a stack for
    /// every thread that the card can run, and the libraries' kernels.
    std::size_t held_bytes() const override
    {
        return memory_.bytes() + stack_bytes_ + (std::size_t(cudnn_ ? 440 : 330) << 20U);
    }

    std::unique_ptr<gpu::Stream> new_stream() override { return std::make_unique<Stream>(); }
    std::unique_ptr<gpu::Event> new_event() override { return std::make_unique<Event>(); }
    std::unique_ptr<gpu::ResultBuffer> new_result_buffer() override { return std::make_unique<MappedResult>(&pinned_); }
    std::unique_ptr<gpu::GraphCache> new_graph_cache() override { return std::make_unique<GraphCache>(); }
    std::unique_ptr<gpu::Fft> new_fft(gpu::FftShape const& shape) override { return cuda::new_fft(shape); }

    /// Our widest layers are a little quicker in cuDNN, but that is not worth starting it for.
    Gathering gathers(layer::Convolution const& shape, int in_channels, int sources,
                      gpu::NetworkFacts network) const override
    {
        bool const is_left_to_cudnn = network.most_outputs > NarrowConvolution::most_outputs &&
                                      std::min(shape.out_channels, in_channels) >= NarrowConvolution::most_outputs;
        return network.is_half && !is_left_to_cudnn && NarrowConvolution::suits(shape, in_channels, sources)
                   ? Gathering::all
                   : Gathering::nothing;
    }

    std::unique_ptr<gpu::Convolution> new_convolution(Program::Step const& step, gpu::NetworkFacts network) override
    {
        auto const& layer = std::get<layer::Convolution>(step.operation);
        if (gathers(layer, layer.in_channels, static_cast<int>(step.sources.size()), network) == Gathering::all) {
            return std::make_unique<NarrowConvolution>(*this, layer);
        }
        if (!cudnn_) {
            cudnn_ = new_cudnn();
        }
        return std::make_unique<Convolution>(*this, cudnn_.get(), layer, step.activation == Activation::relu(),
                                             network.is_half);
    }

  private:
    int index_;
    gpu::CardFacts facts_;
    std::size_t stack_bytes_;
    CardMemory memory_;
    PinnedMemory pinned_;
    std::unique_ptr<CardArrays> arrays_;
    Cudnn cudnn_; ///< null if no layer needs it, which saves time at the start and memory
};

std::string explain(cudaError_t status)
{
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (driver == 0) {
        return "NVIDIA's driver is not installed";
    }
    if (status == cudaErrorInsufficientDriver) {
        return fmt::format("the driver stops at CUDA {}.{}, but this build needs CUDA {}", driver / 1000,
                           driver % 1000 / 10, CUDART_VERSION / 1000);
    }
    return cudaGetErrorString(status);
}

std::vector<DeviceInfo> list_devices()
{
    int count = 0;
    if (cudaError_t const status = cudaGetDeviceCount(&count); status != cudaSuccess || count == 0) {
        return {{.name = "cuda", .obstacle = explain(status != cudaSuccess ? status : cudaErrorNoDevice)}};
    }
    std::vector<DeviceInfo> devices;
    devices.reserve(count);
    for (int index = 0; index < count; ++index) {
        devices.push_back(describe(index, properties_of(index)));
    }
    return devices;
}

std::unique_ptr<gpu::Driver> open_driver(int index)
{
    return std::make_unique<Driver>(index, properties_of(index));
}

} // namespace
} // namespace wirespeed::cuda

wirespeed::Module const* wirespeed_module(char const* build)
{
    static constexpr wirespeed::Module module{wirespeed::cuda::list_devices, wirespeed::cuda::open_driver};
    return build == wirespeed::build_id() ? &module : nullptr;
}
