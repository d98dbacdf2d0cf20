#include "core/check.hpp"
#include "native/bindings.hpp"
#include "workflows/score.hpp"
#include "workflows/simulate.hpp"

namespace wirespeed::python {
namespace {

using namespace nb::literals;

nb::object simulate_next(Simulation& simulation)
{
    auto const made = [&] {
        nb::gil_scoped_release const unlocked;
        return std::make_shared<std::optional<SimulatedEvent> const>(simulation.next());
    }();
    if (!*made) {
        return nb::none();
    }
    auto const parts_of = [&](auto const& frame) {
        return nb::make_tuple(fields_of(frame.info), view_of(Samples::of(frame.samples.view()), made));
    };
    auto const& [adc, truth, depos] = **made;
    return nb::make_tuple(
        parts_of(adc), parts_of(truth.value()),
        view_of(reinterpret_cast<double const*>(depos.data()), {depos.size(), sizeof(Depo) / sizeof(double)}, made));
}

void set_kind(SimulationJob& job, std::string const& name)
{
    std::string known;
    for (auto const& [each, kind] : sim::event_kinds()) {
        known += (known.empty() ? "" : ", ") + each;
    }
    if (!sim::event_kinds().contains(name)) {
        refuse("\"{}\" is no kind of event; they are {}", name, known);
    }
    job.kind = sim::event_kinds().at(name);
}

void set_fault(SimulationJob& job, std::string const& name, double value)
{
    auto const option = std::ranges::find(sim::fault_options(), name, &sim::FaultOption::name);
    if (option == sim::fault_options().end()) {
        refuse("\"{}\" is no fault that can be simulated; `wirespeed simulate --help` lists them", name);
    }
    job.faults.*option->value = value;
}

class Scorer {
  public:
    /// \param json  a description, for an empty `name`
    Scorer(std::string const& name, std::string const& json)
        : detector_(name.empty() ? parse_description(Setting::from_json(json), "provenance") : read_description(name),
                    Detector::Needs::wires)
    {
    }

    void add(nb::handle result_header, SampleArray const& result, nb::handle truth_header, SampleArray const& truth,
             bool only_live)
    {
        FrameInfo const result_info = info_of(result_header);
        FrameInfo const truth_info = info_of(truth_header);
        check_rows(result_info, result.shape(0));
        check_rows(truth_info, truth.shape(0));
        nb::gil_scoped_release const unlocked;
        add_to_scores(detector_, {result_info, samples_of(result)}, {truth_info, samples_of(truth)}, only_live,
                      scores_);
    }

    nb::dict scores() const
    {
        nb::dict planes;
        for (int plane = 0; plane < plane_count; ++plane) {
            sim::Tally const& tally = scores_.planes[plane];
            planes[nb::cast(std::string(plane_names[plane]))] =
                nb::make_tuple(tally.efficiency(), tally.purity(), tally.bias(), tally.error(), tally.lit_fraction());
        }
        return planes;
    }

  private:
    Detector detector_;
    Scores scores_;
};

} // namespace

void bind_simulation(nb::module_& module)
{
    nb::class_<SimulationJob>(module, "SimulationJob")
        .def(nb::init())
        .def("set_kind", set_kind)
        .def("set_fault", set_fault)
        .def_rw("detector", &SimulationJob::detector)
        .def_rw("anode", &SimulationJob::anode)
        .def_rw("depos", &SimulationJob::depos)
        .def_rw("events", &SimulationJob::events)
        .def_rw("occupancy", &SimulationJob::occupancy)
        .def_rw("seed", &SimulationJob::seed)
        .def_rw("noise_scale", &SimulationJob::noise_scale)
        .def_rw("dead_fraction", &SimulationJob::dead_fraction)
        .def_rw("noisy_fraction", &SimulationJob::noisy_fraction)
        .def_rw("coherent_scale", &SimulationJob::coherent_scale)
        .def_rw("ticks", &SimulationJob::ticks)
        .def_rw("threads", &SimulationJob::threads);
    nb::class_<Simulation>(module, "Simulation")
        .def(nb::init<SimulationJob, bool>(), ReleasesGil())
        .def("next", simulate_next)
        .def("provenance", &Simulation::provenance);
    nb::class_<Scorer>(module, "Scorer")
        .def(nb::init<std::string const&, std::string const&>(), ReleasesGil())
        .def("add", &Scorer::add)
        .def("scores", &Scorer::scores);
}

} // namespace wirespeed::python
