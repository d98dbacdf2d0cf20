#include "engine/submitted_frame.hpp"

#include "core/check.hpp"
#include "core/masks.hpp"
#include "engine/findings.hpp"
#include "engine/results.hpp"
#include "runtime/frame_server.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <exception>
#include <utility>

namespace wirespeed {

class SubmittedFrame::Task final : DeviceQueue::Task {
  public:
    Task(Engine& engine, AnodeShare const& share, Window const& window, Taps* dump)
        : events_(engine.observers), share_(share), has_wiener_(engine.options.wiener),
          plan_(engine.plans.anode(share.ident)), window_(window),
          turn_(std::in_place, engine.devices, share.job.adc.address(), share.job.adc.samples.card),
          queue_(engine.devices.queue(turn_->index())),
          stages_(std::in_place, engine.observers, engine.devices[turn_->index()].is_cpu()),
          backend_(engine.plans.backend(share.ident, ticks(), share.ratio, turn_->index())),
          job_{share.job.adc.tick_range(static_cast<int>(window.first), ticks()),
               share.job.source_rows,
               share.job.row_order,
               share.job.masked.tick_range(static_cast<int>(window.first), ticks()),
               stages_->sink(),
               dump}
    {
        queue_.submit(*this);
    }
    Task(Task const&) = delete;
    Task& operator=(Task const&) = delete;
    ~Task() override { queue_.finish(*this); }

    Window const& window() const { return window_; }

    ChargeFrame& result()
    {
        if (std::exception_ptr const failure = queue_.finish(*this)) {
            std::rethrow_exception(failure);
        }
        return result_;
    }

  private:
    int ticks() const { return static_cast<int>(window_.end - window_.first); }

    void start(Workspace& workspace) override
    {
        std::shared_ptr<void> const binding = turn_.value().bind_thread();
        backend_->submit(job_, workspace);
    }

    void collect(Workspace& workspace) override
    {
        std::shared_ptr<void> const binding = turn_.value().bind_thread();
        PackedCharge const packed = backend_->wait(workspace);
        turn_.reset();
        stages_.reset();
        backend_.reset(); // or a frame of many anodes would keep every chain from leaving the cache
        Scope const scope(&events_, "collect");
        std::vector<ChannelMask> masks = found_masks(packed, share_.channels, ticks(), share_.ratio, window_.first);
        result_ = collect_rows(packed, share_, static_cast<int>(share_.ratio.of(ticks())), has_wiener_,
                               spans_of(masks, bad_mask));
        result_.info.masks = std::move(masks);
        result_.warnings = doubts_about(result_, packed, *plan_, share_.ident);
    }

    EventSink& events_;
    AnodeShare const& share_;
    bool has_wiener_;
    std::shared_ptr<AnodePlan const> plan_;
    Window window_;
    std::optional<DevicePool::Turn> turn_;
    DeviceQueue& queue_;
    std::optional<Observers::Stages> stages_;
    std::shared_ptr<Backend> backend_;
    FrameJob job_;
    ChargeFrame result_;
};

SubmittedFrame::SubmittedFrame(std::shared_ptr<Engine> engine, FrameInfo const& info, Adc const& adc, Taps* dump,
                               bool is_frame, std::optional<int> anode)
    : engine_(std::move(engine))
{
    if (is_frame) {
        scope_.emplace(&engine_->observers, "frame");
    }
    frame_ = engine_->admission.admit(info, adc, anode);
    if (adc.samples.is_on_card() && !frame_.shares.empty()) {
        engine_->devices.arrays_on(adc.samples.card).await_caller();
    }
    if (FrameServer* const server = engine_->devices[0].server(); server != nullptr && !frame_.shares.empty()) {
        as_setup([&] { require(dump == nullptr, "a dump of a server's stages"); });
        served_ = server->submit(info, adc, anode ? anode : engine_->options.anode);
        return;
    }
    for (AnodeShare const& share : frame_.shares) {
        submit(share, std::exchange(dump, nullptr));
    }
}

SubmittedFrame::~SubmittedFrame() = default;

void SubmittedFrame::submit(AnodeShare const& share, Taps* dump)
{
    std::vector<std::unique_ptr<Task>>& tasks = tasks_.emplace_back();
    if (share.ticks() == 0) {
        return;
    }
    std::shared_ptr<AnodePlan const> const plan = engine_->plans.anode(share.ident);
    for (int index = 0; dump != nullptr && index < plane_count; ++index) {
        AnodePlan::Plane const& plane = plan->planes[index];
        dump->insert_or_assign(fmt::format("channels_{}", plane_names[index]),
                               NpyArray::of(share.channels.subspan(plane.first_row, plane.rows), {plane.rows}));
    }
    for (Window const& window : windows_of(share.ticks(), share.ratio, plan->response_ticks())) {
        tasks.push_back(std::make_unique<Task>(*engine_, share, window, std::exchange(dump, nullptr)));
    }
}

ChargeFrame SubmittedFrame::result()
{
    ChargeFrame frame = served_.valid() ? served_.get() : own_result();
    for (std::string const& doubt : frame.warnings) {
        engine_->tell_doubt(fmt::format("frame {}: {}", frame.info.number, doubt));
    }
    return frame;
}

ChargeFrame SubmittedFrame::own_result()
{
    std::vector<ChargeFrame> parts(tasks_.size());
    for (std::size_t index = 0; index < tasks_.size(); ++index) {
        parts[index] = anode_result(frame_.shares[index], std::exchange(tasks_[index], {}));
    }
    return assemble(frame_, std::move(parts));
}

ChargeFrame SubmittedFrame::anode_result(AnodeShare const& share, std::span<std::unique_ptr<Task> const> windows) const
{
    if (windows.size() <= 1) {
        return windows.empty() ? collect_rows({}, share, 0, engine_->options.wiener)
                               : std::move(windows.front()->result());
    }
    std::vector<Piece> pieces;
    for (std::unique_ptr<Task> const& task : windows) {
        pieces.push_back(kept_piece(task->result(), task->window(), share.ratio, 0, share.ticks()));
    }
    return splice(pieces);
}

} // namespace wirespeed
