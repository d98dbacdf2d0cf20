#include "core/retry.hpp"
#include "io/settings.hpp"
#include "runtime/frame_server.hpp"
#include "runtime/module.hpp"
#include "runtime/triton/connection.hpp"

#include <condition_variable>
#include <mutex>
#include <regex>

namespace wirespeed::triton {
namespace {

Address parse_address(std::string const& name)
{
    std::smatch parts;
    if (name.size() > 400 ||
        !std::regex_match(name, parts,
                          std::regex(R"(triton:((?:[\w.-]+|\[[\da-fA-F:.]+\]):\d{1,5})(?:/(\w[\w.-]*))?)"))) {
        refuse("\"{}\" is not a server: use triton:HOST:PORT, or triton:HOST:PORT/MODEL", name);
    }
    return {parts[1], parts[2].matched ? parts[2].str() : "wirespeed"};
}

/// A Triton server in a device's place. Each frame in flight has a connection and a thread, which mostly waits.
class Client final : public Device, FrameServer {
  public:
    Client(std::string name, int frames_in_flight)
        : name_(std::move(name)), address_(parse_address(name_)), frames_in_flight_(frames_in_flight),
          unopened_(frames_in_flight)
    {
    }

    std::string name() const override { return name_; }
    std::string product() const override { return product_; }
    bool is_cpu() const override { return false; }
    std::optional<int> numa_node() const override { return std::nullopt; }
    int network_bits() const override { return network_bits_; }
    int frames_in_flight() const override { return frames_in_flight_; }
    std::pmr::memory_resource* host_memory() override { return &memory_; }
    FrameServer* server() override { return this; }

    std::unique_ptr<Workspace> new_workspace() override { fail("{} takes only whole frames", name_); }
    std::unique_ptr<Backend> load(std::shared_ptr<Chain const> /*chain*/) override
    {
        fail("{} takes only whole frames", name_);
    }

    std::string greet(std::string settings) override
    {
        settings_ = std::move(settings);
        if (Setting::from_json(settings_).has("--wiener")) {
            outputs_.insert(outputs_.end(), {"wiener", "noise"});
        }
        return ask(*borrow(), {.settings = settings_}, [&](Tensors const& answer) {
            Setting const provenance = Setting::from_json(decode_provenance(answer));
            product_ = provenance["device"]["product"].text();
            network_bits_ = provenance.has("model") ? provenance["model"]["precision_bits"].integer(1, 64) : 32;
            return provenance.to_json();
        });
    }

    std::future<ChargeFrame> submit(FrameInfo const& info, Adc const& adc, std::optional<int> anode) override
    {
        return std::async(
            std::launch::async, [this, lent = borrow(), request = Request{info, adc, anode, settings_}]() mutable {
                std::shared_ptr<Connection> const connection = std::move(lent); // given back before the result is taken
                return ask(*connection, request, decode_result);
            });
    }

  private:
    template <class Decode>
    std::invoke_result_t<Decode, Tensors> ask(Connection& connection, Request const& request,
                                              Decode const& decode) const
    {
        return with_retries(transfer_attempts(), [&] {
            Tensors answer;
            try {
                answer = connection.infer(request, outputs_);
            } catch (SetupError const& error) {
                throw SetupError(fmt::format("{}: {}", name_, error.what()));
            } catch (InputError const&) {
                throw;
            } catch (Error const& error) {
                fail("{}: {}", name_, error.what());
            }
            try {
                return decode(answer);
            } catch (InputError const& error) { // it is not the frame's fault, so the frame must not be skipped
                fail("{}: its answer is malformed: {}", name_, error.what());
            }
        });
    }

    /// Waits until a connection is free.
    std::shared_ptr<Connection> borrow()
    {
        std::unique_lock lock(mutex_);
        returned_.wait(lock, [&] { return !idle_.empty() || unopened_ > 0; });
        if (idle_.empty()) {
            idle_.push_back(std::make_unique<Connection>(address_));
            --unopened_;
        }
        Connection* const lent = idle_.back().release();
        idle_.pop_back();
        lock.unlock();
        return {lent, [this](Connection* connection) {
                    std::scoped_lock const relock(mutex_);
                    idle_.emplace_back(connection);
                    returned_.notify_one();
                }};
    }

    std::string name_;
    Address address_;
    int frames_in_flight_;
    RecyclingMemory memory_;

    // `greet` sets these.
    std::string settings_;
    std::vector<std::string> outputs_ = {"report", "rows", "rois", "charge", "thresholds"};
    std::string product_;
    int network_bits_ = 32;

    std::mutex mutex_;
    std::condition_variable returned_;
    std::vector<std::unique_ptr<Connection>> idle_;
    int unopened_;
};

} // namespace
} // namespace wirespeed::triton

wirespeed::Device* wirespeed_open_server(char const* build, char const* name, wirespeed::DeviceSettings const* settings)
{
    return build == wirespeed::build_id() ? new wirespeed::triton::Client(name, settings->gpu.frames_in_flight)
                                          : nullptr;
}
