// A frame's stages, as calls of cuFFT, the network and the kernels in the file of each stage's name.

#include "backend/cuda/frame.hpp"

#include <algorithm>

namespace wirespeed::cuda {

Frame::Frame(LoadedPlan const& loaded, Network const* network, FrameLayout const& layout, Buffer const& arena,
             cudaStream_t stream, Timeline& timeline)
    : loaded_(loaded), plan_(loaded.plan()), network_(network), layout_(layout), arena_(arena), stream_(stream),
      timeline_(timeline), ticks_(layout.ticks), slice_count_(slice_count(ticks_))
{
}

void Frame::enqueue(FrameJob const& job)
{
    if (job.taps != nullptr) {
        logits_.reserve(sizeof(float) * plan_.anode->rows * slice_count_, pinned_memory());
    }
    if (FrameShape const& shape = layout_.shape; !shape.by_rows) {
        Scope const scope(job.events, "transpose");
        begin(scope);
        transpose(stream_, {arena_.as<void>(layout_.copied), shape.type, shape.rows, shape.ticks, 1, shape.rows},
                  arena_.as<void>(layout_.transposed));
        end();
    }
    run(plan_, job);
}

void Frame::centre(int plane)
{
    FrameShape const& shape = layout_.shape;
    Samples const adc{arena_.as<void>(shape.by_rows ? layout_.copied : layout_.transposed),
                      shape.type,
                      shape.rows,
                      shape.ticks,
                      shape.ticks,
                      1};
    centre_rows(stream_, adc, centred(plane).source_rows,
                waveforms(plan_.planes[plane].padded_rows, plan_.recorded_length));
    note_presence(stream_, centred(plane));
}

void Frame::condition(int plane)
{
    measure_roughness(stream_, centred(plane));
    if (auto const& screening = plan_.anode->preset.screening) {
        screen_rows(stream_, centred(plane), *screening);
    }
    if (auto const& removal = plan_.anode->preset.coherent_removal) {
        BoardTable const& table = plan_.anode->boards[plane];
        LoadedPlan::Plane const& tables = loaded_.plane(plane);
        Boards const boards{
            .rows = {tables.board_rows.as<int>(), table.rows.rows(), table.rows.columns(), table.rows.columns()},
            .board_of_row = tables.board_of_row.as<int>(),
            .sorting = tables.sorting.as<uchar2>(),
            .comparisons = static_cast<int>(table.sorting.size()),
            .common = {arena_.as<float>(layout_.common), table.rows.rows(), layout_.shape.ticks,
                       loaded_.waveform_pitch()},
            .slopes = arena_.as<float>(layout_.slopes)};
        remove_coherent_noise(stream_, centred(plane), boards, *removal);
    }
}

void Frame::transform(int plane)
{
    Rows<float> const rows = centred(plane).padded;
    layout_.transforms[plane].forward->forward(fft_queue(), rows.data, products(rows.rows).data);
}

void Frame::deconvolve(int plane)
{
    std::vector<GroupPlan> const& groups = plan_.planes[plane].groups;
    for (std::size_t index = 0; index < groups.size(); ++index) {
        Rows<float2> const rows = spectra(plane).row_range(groups[index].first_padded_row, groups[index].padded_rows);
        Rows<float2 const> const kernel{loaded_.plane(plane).kernels[index].as<float2>(), groups[index].kernel.rows(),
                                        plan_.bins, plan_.bins};
        float2* const whole = products(rows.rows)[groups[index].first_padded_row];
        layout_.transforms[plane].across[index]->transform(fft_queue(), whole, rows.data, CUFFT_FORWARD);
        multiply_by_kernel(stream_, rows, kernel);
        layout_.transforms[plane].back_across[index]->transform(fft_queue(), rows.data, rows.data, CUFFT_INVERSE);
    }
}

FilteredSpectra Frame::with_filter(int plane, Buffer const& filter) const
{
    return {spectra(plane), loaded_.plane(plane).padded_rows.as<int>(), filter.as<float2>()};
}

Rows<float> Frame::filtered(int plane, Buffer const& filter)
{
    Rows<float> const result = waveforms(plan_.planes[plane].rows, ticks_);
    apply_filter(stream_, with_filter(plane, filter), products(plan_.planes[plane].rows));
    layout_.transforms[plane].inverse->inverse(fft_queue(), products(plan_.planes[plane].rows).data, result.data);
    return result;
}

void Frame::filter(int plane)
{
    LoadedPlan::Transforms const& transforms = layout_.transforms[plane];
    Rows<float2> const product = products(plan_.planes[plane].rows);
    for (int index = 0; index < std::ssize(plan_.planes[plane].slicings); ++index) {
        Buffer const& spectrum = loaded_.plane(plane).slicings[index];
        Rows<float> const target = slices(plane, index);
        switch (plan_.planes[plane].slicings[index].rebin) {
        case Rebin::maximum:
            take_maxima(stream_, filtered(plane, spectrum), target);
            break;
        case Rebin::spectral:
            transforms.cropped_forward->forward(fft_queue(), filtered(plane, spectrum).data, product.data);
            truncate_spectra(stream_, product, slice_count_, 1.F / static_cast<float>(ticks_per_slice * slice_count_));
            transforms.cropped_inverse->inverse(fft_queue(), product.data, target.data);
            break;
        case Rebin::mean:
            apply_filter_and_fold(stream_, with_filter(plane, spectrum), slice_count(plan_.length), product);
            transforms.folded_inverse->inverse(fft_queue(), product.data, target.data);
            break;
        }
    }
}

void Frame::threshold(int plane)
{
    Rows<MaskWord> const tight = mask(plane, MaskKind::tight);
    mark_above_threshold(stream_, slices(plane, 0), plan_.planes[plane].threshold, tight, centred(plane).reports);
    if (plan_.planes[plane].rois == RoiSource::tight) {
        check(cudaMemcpyAsync(mask(plane, MaskKind::roi).data, tight.data, sizeof(MaskWord) * tight.rows * tight.pitch,
                              cudaMemcpyDeviceToDevice, stream_),
              "copying a mask");
    }
}

void Frame::coincide(int plane)
{
    LoadedPlan::Plane const& tables = loaded_.plane(plane);
    find_seen(stream_, {tables.cell_starts.as<int>(), tables.cell_partners.as<ushort2>()},
              mask((plane + 2) % plane_count, MaskKind::tight), mask((plane + 1) % plane_count, MaskKind::tight),
              mask(plane, MaskKind::seen));
}

void Frame::infer(int plane)
{
    PlanePlan const& plan = plan_.planes[plane];
    for (Schedule const& band : layout_.networks[plane].bands) {
        auto const in_band = [&](auto rows) { return rows.row_range(band.first_row, plan.rows - band.first_row); };
        std::vector<FeatureSource> features(plan.features.size());
        std::ranges::transform(plan.features, features.begin(), [&](Feature const& feature) {
            return FeatureSource{feature, in_band(slices(plane, feature.slicing))};
        });
        write_features(stream_, features, in_band(mask(plane, MaskKind::tight)), in_band(mask(plane, MaskKind::seen)),
                       slice_count_, network_arena(), band.input);

        network_->run(stream_, layout_.networks[plane], band, network_arena());

        int const overlap = band.rows.first - band.first_row;
        cut_logits(stream_, network_arena(), band.logits, overlap, slice_count_, logit_cut(network_->model()),
                   mask(plane, MaskKind::roi).row_range(band.rows.first, band.rows.size()));
        if (logits_.size() > 0) {
            Rows<float> const all{logits_.as<float>(), plan.rows, slice_count_, slice_count_};
            copy_logits(stream_, network_arena(), band.logits, overlap,
                        all.row_range(band.rows.first, band.rows.size()));
        }
    }
}

void Frame::apply(int plane)
{
    pack_charge(
        stream_, filtered(plane, loaded_.plane(plane).filters.at("gauss")), plan_.planes[plane].first_row,
        plan_.planes[plane].rebaselining,
        {masks(MaskKind::roi), arena_.as<int>(layout_.row_ticks), &arena_.as<FrameHeader>(layout_.header)->charge});
}

void Frame::begin(Scope const& scope)
{
    stage_ = "starting the stage " + scope.name();
    timeline_.begin(scope.name());
}

void Frame::end()
{
    check(cudaGetLastError(), stage_);
    timeline_.end();
}

template <class T>
Matrix<T> Frame::download(Rows<T> rows) const
{
    Matrix<T> copy(rows.rows, rows.columns);
    std::size_t const row_bytes = sizeof(T) * rows.columns;
    check(cudaMemcpy2DAsync(copy.flat().data(), row_bytes, rows.data, sizeof(T) * rows.pitch, row_bytes, rows.rows,
                            cudaMemcpyDefault, stream_),
          "reading a stage array");
    check(cudaStreamSynchronize(stream_), "reading a stage array");
    return copy;
}

Matrix<float> Frame::read_filtered(int plane, std::string const& filter)
{
    return download(filtered(plane, loaded_.plane(plane).filters.at(filter)));
}

Matrix<float> Frame::read_slices(int plane, int slicing)
{
    return download(slices(plane, slicing));
}

Matrix<MaskWord> Frame::read_mask(int plane, MaskKind kind)
{
    return download(mask(plane, kind));
}

Matrix<float> Frame::read_centred(int plane)
{
    Matrix<float> const padded = download(centred(plane).padded);
    Matrix<float> rows(plan_.planes[plane].rows, padded.columns());
    for (GroupPlan const& group : plan_.planes[plane].groups) {
        std::ranges::copy(padded.view().row_range(group.first_padded_row, group.group.rows).flat(),
                          rows[group.group.first_row].data());
    }
    return rows;
}

Matrix<float> Frame::read_logits(int plane)
{
    return download(Rows<float>{logits_.as<float>(), plan_.planes[plane].rows, slice_count_, slice_count_});
}

CentredRows Frame::centred(int plane) const
{
    PlanePlan const& plan = plan_.planes[plane];
    return {.padded = waveforms(plan.padded_rows, layout_.shape.ticks),
            .padded_rows = loaded_.plane(plane).padded_rows.as<int>(),
            .source_rows = arena_.as<int>(layout_.header + sizeof(FrameHeader)) + plan_.padded_rows(plane),
            .rows = plan.rows,
            .reports = arena_.as<RowReport>(layout_.reports) + plan.first_row,
            .roughness = arena_.as<float2>(layout_.roughness)};
}

Rows<float2> Frame::spectra(int plane) const
{
    Rows<float2> const all{arena_.as<float2>(layout_.spectra), 0, plan_.bins, loaded_.kept_pitch()};
    return all.row_range(plan_.padded_rows(plane), plan_.planes[plane].padded_rows);
}

Rows<float2> Frame::products(int rows) const
{
    return {arena_.as<float2>(layout_.products), rows, spectrum_bins(plan_.length), loaded_.spectrum_pitch()};
}

Rows<float> Frame::waveforms(int rows, int ticks) const
{
    return {arena_.as<float>(layout_.waveforms), rows, ticks, loaded_.waveform_pitch()};
}

Rows<float> Frame::slices(int plane, int slicing) const
{
    int const rows = plan_.planes[plane].rows;
    Rows<float> const all{arena_.as<float>(layout_.slices), 0, slice_count_, loaded_.slice_pitch()};
    return all.row_range(plan_.sliced_rows(plane) + slicing * rows, rows);
}

Rows<MaskWord> Frame::masks(MaskKind kind) const
{
    int const words = word_count(slice_count_);
    Rows<MaskWord> const all{arena_.as<MaskWord>(layout_.masks), 0, words, words};
    return all.row_range(static_cast<int>(kind) * plan_.anode->rows, plan_.anode->rows);
}

Rows<MaskWord> Frame::mask(int plane, MaskKind kind) const
{
    return masks(kind).row_range(plan_.planes[plane].first_row, plan_.planes[plane].rows);
}

Arena Frame::network_arena() const
{
    return {arena_.as<void>(layout_.network), network_->is_half()};
}

Fft::Queue Frame::fft_queue() const
{
    return {stream_, arena_.as<void>(layout_.fft_work)};
}

} // namespace wirespeed::cuda
