#include "engine/processor.hpp"
#include "files/frame_reader.hpp"
#include "files/frame_writer.hpp"
#include "files/provenance.hpp"
#include "native/bindings.hpp"

namespace wirespeed::python {
namespace {

namespace fs = std::filesystem;
using namespace nb::literals;

void open_reader(FrameReader* place, fs::path const& path, std::string const& tag, std::optional<fs::path> const& map)
{
    ReadOptions options{tag};
    if (map) {
        options.channel_map = std::make_shared<raw::ChannelMap const>(raw::read_channel_map(*map));
    }
    new (place) FrameReader(path, options);
}

nb::object read_next(FrameReader& reader)
{
    auto const frame = [&]() -> std::shared_ptr<DenseFrame const> {
        nb::gil_scoped_release const unlocked;
        std::optional<StoredFrame> const stored = reader.next();
        return stored ? std::make_shared<DenseFrame const>(stored->load()) : nullptr;
    }();
    return frame ? nb::make_tuple(fields_of(frame->info), view_of(frame->samples, frame)) : nb::object(nb::none());
}

/// A FrameWriter that numbers tags by the detector of each result.
class Writer {
  public:
    Writer(fs::path const& path, std::vector<std::string> const& tags, bool is_sparse) : path_(path)
    {
        auto const anode_of = [this](int channel) { return detector_->ident_of(channel); };
        writer_.emplace(path, FrameFormat{tags, is_sparse, anode_of});
    }

    Writer(Writer const&) = delete;
    Writer& operator=(Writer const&) = delete;

    void add_samples(nb::handle header, SampleArray const& samples)
    {
        FrameInfo const info = info_of(header);
        check_rows(info, samples.shape(0));
        nb::gil_scoped_release const unlocked;
        writer_.value().append(writer_->encode(info, samples_of(samples)));
    }

    void add_charge(nb::handle header, ChargeFrame charge, Processor const& processor)
    {
        check_rows(info_of(header), charge.rows());
        charge.info = info_of(header);
        detector_ = &processor.detector();
        nb::gil_scoped_release const unlocked;
        writer_.value().append(writer_->encode(std::move(charge)));
    }

    void commit(std::string const& provenance)
    {
        commit_with_provenance(writer_.value(), path_, nlohmann::json::parse(provenance));
    }

    /// Removes the file, unless it has been committed.
    void close() { writer_.reset(); }

  private:
    fs::path path_;
    Detector const* detector_ = nullptr; ///< during `add_charge`
    std::optional<FrameWriter> writer_;
};

} // namespace

void bind_files(nb::module_& module)
{
    nb::class_<FrameReader>(module, "Reader")
        .def("__init__", open_reader, "path"_a, "tag"_a, "channel_map"_a.none(), ReleasesGil())
        .def("next", read_next);
    module.def("read_provenance", [](fs::path const& frames) { return to_text(read_provenance(frames)); });

    nb::class_<Writer>(module, "Writer")
        .def(nb::init<fs::path const&, std::vector<std::string> const&, bool>())
        .def("add_samples", &Writer::add_samples)
        .def("add_charge", &Writer::add_charge)
        .def("commit", &Writer::commit, ReleasesGil())
        .def("close", &Writer::close);
}

} // namespace wirespeed::python
