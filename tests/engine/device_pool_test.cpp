#include "engine/device_pool.hpp"
#include "support/support.hpp"

#include <sched.h>

namespace wirespeed::test {
namespace {

using testing::ElementsAre;

std::vector<int> own_cores()
{
    cpu_set_t set;
    sched_getaffinity(0, sizeof set, &set);
    std::vector<int> cores;
    for (int core = 0; core < CPU_SETSIZE; ++core) {
        if (CPU_ISSET(core, &set) != 0) {
            cores.push_back(core);
        }
    }
    return cores;
}

/// A card that only notes where its host memory was allocated from.
class FakeCard final : public Device, std::pmr::memory_resource {
  public:
    explicit FakeCard(int node) : node_(node) {}

    std::string name() const override { return "fake"; }
    std::string product() const override { return "fake"; }
    bool is_cpu() const override { return false; }
    std::optional<int> numa_node() const override { return node_; }
    int network_bits() const override { return 16; }
    int frames_in_flight() const override { return 2; }
    std::pmr::memory_resource* host_memory() override { return this; }
    std::unique_ptr<Workspace> new_workspace() override { return std::make_unique<Workspace>(); }
    std::unique_ptr<Backend> load(std::shared_ptr<Chain const> /*chain*/) override { return nullptr; }

    std::vector<int> allocating_cores;

  private:
    void* do_allocate(std::size_t size, std::size_t alignment) override
    {
        allocating_cores = own_cores();
        return std::pmr::new_delete_resource()->allocate(size, alignment);
    }
    void do_deallocate(void* data, std::size_t size, std::size_t alignment) override
    {
        std::pmr::new_delete_resource()->deallocate(data, size, alignment);
    }
    bool do_is_equal(memory_resource const& other) const noexcept override { return this == &other; }

    int node_;
};

std::vector<std::unique_ptr<Device>> cards_on(std::vector<int> const& nodes)
{
    std::vector<std::unique_ptr<Device>> cards(nodes.size());
    std::ranges::transform(nodes, cards.begin(), [](int node) { return std::make_unique<FakeCard>(node); });
    return cards;
}

TEST(Topology, ListsTheCoresOfEachNode)
{
    Topology const machine("numa:2 pu:3");
    EXPECT_EQ(machine.node_count(), 2);
    EXPECT_THAT(machine.cores_of(1), ElementsAre(3, 4, 5));
    EXPECT_THAT(machine.cores_of(2), ElementsAre());
    EXPECT_EQ(machine.bind_thread(2), nullptr);
}

TEST(DevicePool, GivesEachFrameToTheLeastBusyCard)
{
    Threads threads;
    DevicePool pool(cards_on({0, 0, 0}), threads);
    DevicePool::Turn const slow(pool, nullptr);
    std::vector<int> chosen(4);
    std::ranges::generate(chosen, [&] { return DevicePool::Turn(pool, nullptr).index(); });
    EXPECT_THAT(chosen, ElementsAre(1, 2, 1, 2));
}

TEST(DevicePool, KeepsMemoryAndFeedersOnTheCardsNode)
{
    std::vector<int> const allowed = own_cores();
    if (allowed.size() < 2) {
        GTEST_SKIP() << "it takes two cores to stand for two nodes";
    }
    std::vector<int> const nodes = {allowed[0], allowed[0], allowed[1], allowed[1]}; // a node for each core
    Threads threads;
    DevicePool pool(cards_on(nodes), threads, Topology("numa:" + std::to_string(allowed[1] + 1) + " pu:1"));
    std::vector<Buffer> frames(4);
    std::ranges::generate(frames, [&] { return Buffer(1U << 20U, &pool); });
    for (int const card : {3, 2, 0, 1}) {
        EXPECT_THAT(dynamic_cast<FakeCard&>(pool[card]).allocating_cores, ElementsAre(nodes[card]));
        DevicePool::Turn const turn(pool, frames[card].data() + 1000);
        EXPECT_EQ(nodes[turn.index()], nodes[card]);
        std::shared_ptr<void> const binding = turn.bind_thread();
        EXPECT_THAT(own_cores(), ElementsAre(nodes[card]));
    }
    EXPECT_EQ(own_cores(), allowed);
}

} // namespace

} // namespace wirespeed::test
