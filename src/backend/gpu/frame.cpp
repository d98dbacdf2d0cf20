#include "backend/gpu/frame.hpp"

#include <algorithm>

namespace wirespeed::gpu {

static_assert(static_cast<int>(FeatureKind::slices) == slices_feature &&
              static_cast<int>(FeatureKind::tight) == tight_feature &&
              static_cast<int>(FeatureKind::mp2) == mp2_feature && static_cast<int>(FeatureKind::mp3) == mp3_feature);

Frame::Frame(LoadedPlan const& loaded, Network const* network, FrameLayout const& layout, Queue queue,
             Exchange& exchange)
    : loaded_(loaded), plan_(loaded.plan()), network_(network), layout_(layout), queue_(queue), exchange_(exchange),
      ticks_(layout.ticks), slice_count_(slice_count(ticks_))
{
}

void Frame::enqueue(FrameJob const& job)
{
    if (job.taps != nullptr) {
        logits_.reserve(sizeof(float) * plan_.anode->rows * slice_count_, loaded_.driver().device_memory());
    }
    if (FrameShape const& shape = layout_.shape; !shape.by_rows) {
        Scope const scope(job.events, "transpose");
        begin(scope);
        queue_.launch(shape.type == SampleType::int16 ? "transpose_shorts" : "transpose_floats",
                      {divide_up(shape.ticks, transpose_tile), divide_up(shape.rows, transpose_tile)},
                      Offset(layout_.header), samples_buffer());
        end();
    }
    run(plan_, job);
}

void Frame::centre(int plane)
{
    CentredRows const rows = centred(plane);
    queue_.launch(layout_.shape.type == SampleType::int16 ? "centre_shorts" : "centre_floats", {rows.padded.rows}, rows,
                  layout_.shape.by_rows ? samples_buffer() : queue_.arena);
    queue_.launch("note_presence", queue_.over(1, rows.rows), rows, loaded_.tables());
}

void Frame::condition(int plane)
{
    CentredRows const rows = centred(plane);
    queue_.launch("measure_roughness", {rows.rows}, rows, loaded_.tables());
    if (auto const& screening = plan_.anode->preset.screening) {
        queue_.launch("screen_rows", {1}, ScreeningPass{rows, screening->dead_below, screening->noisy_above});
        queue_.launch("silence_rows", {rows.rows}, rows, loaded_.tables());
    }
    if (auto const& removal = plan_.anode->preset.coherent_removal) {
        remove_coherent_noise(plane, *removal);
    }
}

void Frame::remove_coherent_noise(int plane, CoherentRemoval const& removal)
{
    BoardTable const& table = plan_.anode->boards[plane];
    LoadedPlan::Plane const& places = loaded_.plane(plane);
    int const boards = table.rows.rows();
    int const ticks = layout_.shape.ticks;
    RemovalPass const pass{.plane = centred(plane),
                           .boards =
                               lines_of<int>(places.board_rows, boards, table.rows.columns(), table.rows.columns()),
                           .board_of_row = places.board_of_row,
                           .sorting = places.sorting,
                           .common = lines_of<float>(layout_.common, boards, ticks, loaded_.waveform_pitch()),
                           .strays = lines_of<MaskWord>(layout_.strays, boards, word_count(ticks), word_count(ticks)),
                           .slopes = layout_.slopes,
                           .comparisons = static_cast<int>(table.sorting.size()),
                           .protection_sigmas = removal.protection_sigmas,
                           .least_protection = removal.least_protection,
                           .most_protection = removal.most_protection,
                           .protection_ticks = removal.protection_ticks};
    std::size_t const column_bytes = sizeof(float) * table.rows.columns();
    int const sorters =
        std::min({64, queue_.block_size, static_cast<int>(loaded_.driver().facts().shared_bytes / column_bytes)});
    queue_.launch("take_board_medians", {boards, divide_up(ticks, sorters), sorters, sorters * column_bytes}, pass,
                  loaded_.tables());
    queue_.launch("protect_signal", {boards}, pass);
    queue_.launch("fit_slopes", {pass.plane.rows}, pass, loaded_.tables());
    queue_.launch("subtract_common", {pass.plane.rows}, pass, loaded_.tables());
}

void Frame::transform(int plane)
{
    Lines const rows = centred(plane).padded;
    run_fft(layout_.transforms[plane].forward, rows, products(rows.rows));
}

void Frame::deconvolve(int plane)
{
    std::vector<GroupPlan> const& groups = plan_.planes[plane].groups;
    for (std::size_t index = 0; index < groups.size(); ++index) {
        GroupPlan const& group = groups[index];
        Lines const rows = row_range(spectra(plane), group.first_padded_row, group.padded_rows);
        Lines const factors =
            lines_of<Complex>(loaded_.plane(plane).kernels[index], group.kernel.rows(), plan_.bins, plan_.bins);
        run_fft(layout_.transforms[plane].across[index], row_range(products(0), group.first_padded_row, rows.rows),
                rows);
        queue_.launch("multiply_by_kernel", queue_.over(rows), KernelPass{rows, factors}, loaded_.tables());
        run_fft(layout_.transforms[plane].back_across[index], rows, rows);
    }
}

FilterPass Frame::with_filter(int plane, Offset filter) const
{
    return {spectra(plane), loaded_.plane(plane).padded_rows, filter, products(plan_.planes[plane].rows),
            slice_count(plan_.length)};
}

Lines Frame::filtered(int plane, Offset filter)
{
    FilterPass const pass = with_filter(plane, filter);
    Lines const result = waveforms(pass.target.rows, ticks_);
    queue_.launch("apply_filter", queue_.over(pass.target), pass, loaded_.tables());
    run_fft(layout_.transforms[plane].inverse, pass.target, result);
    return result;
}

void Frame::filter(int plane)
{
    LoadedPlan::Transforms const& transforms = layout_.transforms[plane];
    Lines const product = products(plan_.planes[plane].rows);
    for (int index = 0; index < std::ssize(plan_.planes[plane].slicings); ++index) {
        Offset const spectrum = loaded_.plane(plane).slicings[index];
        Lines const target = slices(plane, index);
        switch (plan_.planes[plane].slicings[index].rebin) {
        case Rebin::maximum:
            queue_.launch("take_maxima", queue_.over(target), MaximumPass{filtered(plane, spectrum), target});
            break;
        case Rebin::spectral:
            run_fft(transforms.cropped_forward, filtered(plane, spectrum), product);
            queue_.launch(
                "truncate_spectra", queue_.over(product.rows, spectrum_bins(slice_count_)),
                TruncationPass{product, slice_count_, 1.F / static_cast<float>(ticks_per_slice * slice_count_)});
            run_fft(transforms.cropped_inverse, product, target);
            break;
        case Rebin::mean:
            queue_.launch("apply_filter_and_fold", queue_.over(product.rows, spectrum_bins(slice_count(plan_.length))),
                          with_filter(plane, spectrum), loaded_.tables());
            run_fft(transforms.folded_inverse, product, target);
            break;
        }
    }
}

void Frame::threshold(int plane)
{
    Threshold const& rule = plan_.planes[plane].threshold;
    Lines const tight = mask(plane, MaskKind::tight);
    queue_.launch(rule.estimator == NoiseEstimator::median ? "mark_by_median" : "mark_by_deviation", {tight.rows},
                  ThresholdPass{slices(plane, 0), tight, centred(plane).reports, rule.factor, rule.offset});
    if (plan_.planes[plane].rois == RoiSource::tight) {
        queue_.stream.copy(queue_.at(tight.start), queue_.at(mask(plane, MaskKind::roi).start),
                           tight.rows * tight.pitch);
    }
}

void Frame::coincide(int plane)
{
    CoincidencePass const pass{loaded_.plane(plane).cell_starts, loaded_.plane(plane).cell_partners,
                               mask((plane + 2) % plane_count, MaskKind::tight),
                               mask((plane + 1) % plane_count, MaskKind::tight), mask(plane, MaskKind::seen)};
    queue_.stream.clear(queue_.at(pass.seen.start), pass.seen.rows * pass.seen.pitch);
    queue_.launch("find_seen", {pass.driver.rows, divide_up(pass.driver.columns, words_per_block)}, pass,
                  loaded_.tables());
}

void Frame::write_features(int plane, Tensors const& tensors, Schedule const& band)
{
    PlanePlan const& plan = plan_.planes[plane];
    auto const in_band = [&](Lines const& lines) {
        return row_range(lines, band.first_row, plan.rows - band.first_row);
    };
    FeaturePass pass{.tight = in_band(mask(plane, MaskKind::tight)),
                     .seen = in_band(mask(plane, MaskKind::seen)),
                     .input = tensors.place(band.input),
                     .slices = slice_count_};
    for (; pass.first_channel < pass.input.channels; pass.first_channel += octet_size) {
        pass.count = std::min<int>(static_cast<int>(plan.features.size()) - pass.first_channel, octet_size);
        for (int lane = 0; lane < pass.count; ++lane) {
            Feature const& feature = plan.features[pass.first_channel + lane];
            pass.sources[lane] = {in_band(slices(plane, feature.slicing)), static_cast<int>(feature.kind),
                                  feature.scale};
        }
        tensors.queue.launch("write_features", queue_.over(pass.input.height, pass.input.width), pass);
    }
}

void Frame::infer(int plane)
{
    Tensors const tensors = network_->tensors(queue_, layout_.networks[plane], layout_.network);
    for (Schedule const& band : layout_.networks[plane].bands) {
        write_features(plane, tensors, band);
        network_->run(tensors, band);
        LogitPass pass{.tensor = tensors.place(band.logits.tensor),
                       .target = row_range(mask(plane, MaskKind::roi), band.rows.first, band.rows.size()),
                       .block = band.logits.block,
                       .row_step = band.logits.channel_steps.height,
                       .slice_step = band.logits.channel_steps.width,
                       .first_row = band.rows.first - band.first_row,
                       .slices = slice_count_,
                       .cut = logit_cut(network_->model())};
        tensors.queue.launch("cut_logits", {band.rows.size()}, pass);
        if (logits_.size() > 0) {
            pass.target = row_range(logits(plane), band.rows.first, band.rows.size());
            tensors.queue.launch("copy_logits", queue_.over(pass.target), pass, logits_.data());
        }
    }
}

void Frame::apply(int plane)
{
    PlanePlan const& plan = plan_.planes[plane];
    ChargePass const pass{.header = layout_.header,
                          .gauss = filtered(plane, loaded_.plane(plane).filters.at("gauss")),
                          .rois = masks(MaskKind::roi),
                          .row_ticks = layout_.row_ticks,
                          .first_row = plan.first_row,
                          .slices = slice_count_,
                          .anchor_ticks = plan.rebaselining.anchor_slices * ticks_per_slice,
                          .clips_negative = static_cast<int>(plan.rebaselining.clips_negative)};
    queue_.launch("count_ticks", {plan.rows}, pass);
    queue_.launch("pack_charge", {plan.rows}, pass, exchange_.charge_buffer());
}

void Frame::begin(Scope const& scope)
{
    exchange_.timeline().begin(scope.name());
}

void Frame::end()
{
    exchange_.timeline().end();
}

void Frame::run_fft(LoadedPlan::Transforms::Pointer const& fft, Lines const& source, Lines const& target) const
{
    fft->run(queue_, source.start, target.start, layout_.fft_work);
}

template <class T>
Matrix<T> Frame::download(Lines const& lines, void* buffer) const
{
    Matrix<T> copy(lines.rows, lines.columns);
    queue_.stream.fetch({buffer, lines.start}, copy.flat().data(),
                        {sizeof(T) * lines.columns, static_cast<std::size_t>(lines.rows), lines.pitch});
    queue_.stream.synchronise();
    return copy;
}

Matrix<float> Frame::read_filtered(int plane, std::string const& filter)
{
    return download<float>(filtered(plane, loaded_.plane(plane).filters.at(filter)), queue_.arena);
}

Matrix<float> Frame::read_slices(int plane, int slicing)
{
    return download<float>(slices(plane, slicing), queue_.arena);
}

Matrix<MaskWord> Frame::read_mask(int plane, MaskKind kind)
{
    return download<MaskWord>(mask(plane, kind), queue_.arena);
}

Matrix<float> Frame::read_centred(int plane)
{
    Matrix<float> const padded = download<float>(centred(plane).padded, queue_.arena);
    Matrix<float> rows(plan_.planes[plane].rows, padded.columns());
    for (GroupPlan const& group : plan_.planes[plane].groups) {
        std::ranges::copy(padded.view().row_range(group.first_padded_row, group.group.rows).flat(),
                          rows[group.group.first_row].data());
    }
    return rows;
}

Matrix<float> Frame::read_logits(int plane)
{
    return download<float>(logits(plane), logits_.data());
}

CentredRows Frame::centred(int plane) const
{
    PlanePlan const& plan = plan_.planes[plane];
    return {.header = layout_.header,
            .padded = waveforms(plan.padded_rows, layout_.shape.ticks),
            .padded_rows = loaded_.plane(plane).padded_rows,
            .source_rows = layout_.header + sizeof(FrameHeader) + sizeof(int) * plan_.padded_rows(plane),
            .reports = layout_.reports + sizeof(RowReport) * plan.first_row,
            .quietest = layout_.quietest,
            .loudest = layout_.loudest,
            .rows = plan.rows,
            .length = plan_.recorded_length};
}

Lines Frame::spectra(int plane) const
{
    return row_range(lines_of<Complex>(layout_.spectra, 0, plan_.bins, loaded_.kept_pitch()), plan_.padded_rows(plane),
                     plan_.planes[plane].padded_rows);
}

Lines Frame::products(int rows) const
{
    return lines_of<Complex>(layout_.products, rows, spectrum_bins(plan_.length), loaded_.spectrum_pitch());
}

Lines Frame::waveforms(int rows, int ticks) const
{
    return lines_of<float>(layout_.waveforms, rows, ticks, loaded_.waveform_pitch());
}

Lines Frame::slices(int plane, int slicing) const
{
    int const rows = plan_.planes[plane].rows;
    return row_range(lines_of<float>(layout_.slices, 0, slice_count_, loaded_.slice_pitch()),
                     plan_.sliced_rows(plane) + slicing * rows, rows);
}

Lines Frame::masks(MaskKind kind) const
{
    int const words = word_count(slice_count_);
    return row_range(lines_of<MaskWord>(layout_.masks, 0, words, words), static_cast<int>(kind) * plan_.anode->rows,
                     plan_.anode->rows);
}

Lines Frame::mask(int plane, MaskKind kind) const
{
    return row_range(masks(kind), plan_.planes[plane].first_row, plan_.planes[plane].rows);
}

Lines Frame::logits(int plane) const
{
    return lines_of<float>(0, plan_.planes[plane].rows, slice_count_, slice_count_);
}

void* Frame::samples_buffer() const
{
    return layout_.shape.on_card ? nullptr : queue_.arena;
}

} // namespace wirespeed::gpu
