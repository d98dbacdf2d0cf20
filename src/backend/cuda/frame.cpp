// A frame's stages, as calls of cuFFT, the network and the kernels in the file of each stage's name.

#include "backend/cuda/frame.hpp"

namespace wirespeed::cuda {

void Frame::submit()
{
    memory_.timeline.restart(job_.events);
    copy_in();
    run(plan_, job_);
    copy_out();
    check(cudaEventRecord(memory_.finished.get(), stream_), "finishing the frame");
}

void Frame::transform(int plane)
{
    Rows<float> const centred = waveforms(plan_.planes[plane].padded_rows, plan_.length);
    centre_rows(stream_, adc_, memory_.arena.as<int>(layout_.source_rows) + first_padded_row(plane), centred);
    transforms_[plane].forward->forward(fft_queue(), centred.data, spectra(plane).data);
}

void Frame::deconvolve(int plane)
{
    std::vector<GroupPlan> const& groups = plan_.planes[plane].groups;
    for (std::size_t index = 0; index < groups.size(); ++index) {
        Rows<float2> const rows = spectra(plane).row_range(groups[index].first_padded_row, groups[index].padded_rows);
        Rows<float2 const> const kernel{loaded_.plane(plane).kernels[index].as<float2>(), groups[index].kernel.rows(),
                                        plan_.bins, plan_.bins};
        Fft const& across = *transforms_[plane].across[index];
        across.in_place(fft_queue(), rows.data, CUFFT_FORWARD);
        multiply_by_kernel(stream_, rows, kernel);
        across.in_place(fft_queue(), rows.data, CUFFT_INVERSE);
    }
}

FilteredSpectra Frame::with_filter(int plane, Buffer const& filter) const
{
    return {spectra(plane), loaded_.plane(plane).padded_rows.as<int>(), filter.as<float2>()};
}

Rows<float> Frame::filtered(int plane, Buffer const& filter)
{
    Rows<float> const result = waveforms(plan_.planes[plane].rows, job_.adc.ticks);
    apply_filter(stream_, with_filter(plane, filter), products(plane));
    transforms_[plane].inverse->inverse(fft_queue(), products(plane).data, result.data);
    return result;
}

void Frame::filter(int plane)
{
    LoadedPlan::Transforms const& transforms = transforms_[plane];
    Rows<float2> const product = products(plane);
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
    mark_above_threshold(stream_, slices(plane, 0), plan_.planes[plane].threshold, tight);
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
    Schedule const& schedule = networks_[plane]->schedule;
    std::vector<FeatureSource> features;
    for (Feature const& feature : plan_.planes[plane].features) {
        features.push_back({feature, slices(plane, feature.slicing)});
    }
    write_features(stream_, features, mask(plane, MaskKind::tight), mask(plane, MaskKind::seen), slice_count_,
                   network_arena(), schedule.input);
    network_->run(schedule, stream_, network_arena(), memory_.network);
    cut_logits(stream_, network_arena(), schedule.logits, slice_count_, logit_cut(network_->model()),
               mask(plane, MaskKind::roi));
}

void Frame::apply(int plane)
{
    pack_charge(stream_, filtered(plane, loaded_.plane(plane).filters.at("gauss")), plan_.planes[plane].first_row,
                plan_.planes[plane].rebaselining,
                {masks(MaskKind::roi), memory_.arena.as<int>(layout_.row_ticks), memory_.charge.as<float>()});
}

void Frame::begin(Scope const& scope)
{
    stage_ = "starting the stage " + scope.name();
    memory_.timeline.begin(scope.name());
}

void Frame::end()
{
    check(cudaGetLastError(), stage_);
    memory_.timeline.end();
}

template <class T>
Matrix<T> Frame::download(Rows<T> rows) const
{
    Matrix<T> copy(rows.rows, rows.columns);
    std::size_t const row_bytes = sizeof(T) * rows.columns;
    check(cudaMemcpy2DAsync(copy.flat().data(), row_bytes, rows.data, sizeof(T) * rows.pitch, row_bytes, rows.rows,
                            cudaMemcpyDeviceToHost, stream_),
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

Matrix<float> Frame::read_logits(int plane)
{
    int const rows = plan_.planes[plane].rows;
    Buffer const room(sizeof(float) * rows * slice_count_, device_memory());
    Rows<float> const logits{room.as<float>(), rows, slice_count_, slice_count_};
    copy_logits(stream_, network_arena(), networks_[plane]->schedule.logits, logits);
    return download(logits);
}

} // namespace wirespeed::cuda
