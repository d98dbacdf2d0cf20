#include "files/raw/record_file.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"
#include "core/limits.hpp"
#include "files/raw/hdf5.hpp"
#include "io/raw/fragment.hpp"

#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <regex>
#include <string_view>

namespace wirespeed::raw {
namespace {

using hdf5::checked;
using hdf5::Handle;

/// Leaves the list empty unless the dataset is one column, all of which has been written, plain or deflated.
void list_chunks(hid_t handle, hid_t space, hid_t creation, RecordFile::Dataset& dataset)
{
    std::array<hsize_t, H5S_MAX_RANK> shape{};
    std::array<hsize_t, H5S_MAX_RANK> chunk{};
    checked(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
    int const rank = checked(H5Pget_chunk(creation, H5S_MAX_RANK, chunk.data()));
    int const filters = checked(H5Pget_nfilters(creation));
    bool const is_deflated = filters == 1 && H5Pget_filter2(creation, 0, nullptr, nullptr, nullptr, 0, nullptr,
                                                            nullptr) == H5Z_FILTER_DEFLATE;
    bool const is_column = rank > 0 && shape[0] == dataset.size && chunk[0] > 0 &&
                           std::all_of(&chunk[1], &chunk[rank], [](hsize_t extent) { return extent == 1; });
    constexpr hsize_t most_chunks = 256; // to find one, the library walks past all before it
    if (!is_column || (filters > 0 && !is_deflated) || dataset.size > most_chunks * chunk[0]) {
        return;
    }

    std::vector<RecordFile::Chunk> chunks;
    for (std::array<hsize_t, H5S_MAX_RANK> start{}; start[0] < dataset.size; start[0] += chunk[0]) {
        unsigned skipped_filters = 0;
        haddr_t offset = HADDR_UNDEF;
        hsize_t size = 0;
        checked(H5Dget_chunk_info_by_coord(handle, start.data(), &skipped_filters, &offset, &size));
        if (offset == HADDR_UNDEF || size == 0) {
            return;
        }
        chunks.push_back({offset, size, is_deflated && skipped_filters == 0});
    }
    dataset.chunk_size = chunk[0];
    dataset.chunks = std::move(chunks);
}

/// \param lists_chunks  false after a user's block: some versions of the library leave that out of a chunk's address
void locate(hid_t group, RecordFile::Dataset& dataset, bool lists_chunks)
{
    Handle const handle = hdf5::open_member(group, dataset.name);
    if (haddr_t const offset = H5Dget_offset(*handle); offset != HADDR_UNDEF) { // it is in one piece, as is usual
        dataset.size = dataset.chunk_size = H5Dget_storage_size(*handle);
        dataset.chunks = {{offset, dataset.size, false}};
        return;
    }
    Handle const creation(H5Dget_create_plist(*handle));
    if (H5Pget_layout(*creation) == H5D_VIRTUAL || H5Pget_external_count(*creation) != 0) {
        refuse("its bytes are in another file");
    }
    Handle const type(H5Dget_type(*handle));
    if (H5T_class_t const kind = H5Tget_class(*type);
        kind != H5T_INTEGER && kind != H5T_OPAQUE && (kind != H5T_STRING || H5Tis_variable_str(*type) != 0)) {
        refuse("it is not an array of bytes or of integers");
    }
    Handle const space(H5Dget_space(*handle));
    auto const elements =
        std::min<std::uint64_t>(checked(H5Sget_simple_extent_npoints(*space)), most_fragment_bytes + 1);
    dataset.size = elements * H5Tget_size(*type);
    if (lists_chunks && H5Tget_size(*type) == 1 && H5Pget_layout(*creation) == H5D_CHUNKED) {
        list_chunks(*handle, *space, *creation, dataset);
    }
}

/// libdeflate is the faster, but cannot stop early.
bool inflate_into(Bytes stored, std::uint64_t size, std::span<std::byte> target)
{
    if (target.size() < size) {
        uLongf filled = target.size();
        int const status = uncompress(reinterpret_cast<Bytef*>(target.data()), &filled,
                                      reinterpret_cast<Bytef const*>(stored.data()), stored.size());
        return status == Z_BUF_ERROR && filled == target.size();
    }
    std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> const inflater(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    return libdeflate_zlib_decompress(inflater.get(), stored.data(), stored.size(), target.data(), target.size(),
                                      nullptr) == LIBDEFLATE_SUCCESS;
}

} // namespace

bool is_hdf5(std::filesystem::path const& path)
{
    constexpr std::string_view signature = "\x89HDF\r\n\x1A\n";
    InputFile const file(path);
    auto const has = [&](std::uint64_t offset, std::string_view text) {
        return offset + text.size() <= file.size() && as_text(file.read(offset, text.size()).bytes()) == text;
    };
    if (has(0, signature)) {
        return true;
    }
    bool const is_archive = has(0, "PK\3\4") || has(257, "ustar"); // whose first member may be an HDF5 file
    for (std::uint64_t offset = 512; !is_archive && offset < file.size(); offset *= 2) {
        if (has(offset, signature)) {
            return true;
        }
    }
    return false;
}

RecordFile::RecordFile(std::filesystem::path const& path) : bytes_(path)
{
    hdf5::Lock const lock;
    Handle const access(H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_file_locking(*access, false, true); // many batch file systems have no locks
    auto file = std::make_unique<Handle>(H5Fopen(path.c_str(), H5F_ACC_RDONLY, *access));
    hsize_t user_block = 0;
    checked(H5Pget_userblock(*Handle(H5Fget_create_plist(**file)), &user_block));
    has_user_block_ = user_block > 0;
    hdf5::add_lzf_filter();

    std::regex const pattern(R"(TriggerRecord0*(\d{1,9})(?:\.0*(\d{1,9}))?)");
    for (std::string const& name : hdf5::members_of(**file)) {
        if (std::smatch parts; name.size() < 100 && std::regex_match(name, parts, pattern)) {
            groups_.push_back({std::stoi(parts[1]), parts[2].matched ? std::stoi(parts[2]) : 0, name});
        } else if (name.starts_with("Trigger")) {
            misnamed_groups_.push_back(name);
        }
    }
    if (groups_.empty()) {
        refuse("it is an HDF5 file, but has no TriggerRecord group, as DUNE's raw data does");
    }
    std::ranges::sort(groups_);
    file_ = std::move(file);
}

RecordFile::~RecordFile()
{
    hdf5::Lock const lock;
    file_.reset();
}

std::vector<RecordFile::Dataset> RecordFile::fragments(Group const& group) const
{
    hdf5::Lock const lock;
    Handle const record = hdf5::open_member(**file_, group.name);
    if (std::ranges::count(hdf5::members_of(*record), "RawData") == 0) {
        refuse("it has no group RawData");
    }
    Handle const data = hdf5::open_member(*record, "RawData");
    std::vector<Dataset> fragments;
    for (std::string const& name : hdf5::members_of(*data)) {
        if (std::ranges::none_of(
                formats, [&](FormatFacts const& each) { return name.ends_with(fmt::format("_{}", each.name)); })) {
            continue;
        }
        Dataset& dataset = fragments.emplace_back(Dataset{name, group.name + "/RawData/" + name});
        try {
            locate(*data, dataset, !has_user_block_);
            if (dataset.size > most_fragment_bytes) {
                refuse("it is larger than the limit of {} MiB", most_fragment_bytes >> 20U);
            }
        } catch (InputError const& error) {
            dataset = {.name = name, .fault = error.what()};
        }
    }
    return fragments;
}

std::unique_ptr<MappedRange> RecordFile::map(std::span<Dataset const* const> datasets) const
{
    std::uint64_t first = bytes_.size();
    std::uint64_t end = 0;
    std::uint64_t wanted = 0;
    for (Dataset const* const dataset : datasets) {
        for (Chunk const& chunk : dataset->chunks) {
            if (!chunk.is_deflated && chunk.offset <= bytes_.size() &&
                chunk.stored_size <= bytes_.size() - chunk.offset) {
                first = std::min(first, chunk.offset);
                end = std::max(end, chunk.offset + chunk.stored_size);
                wanted += chunk.stored_size;
            }
        }
    }
    constexpr std::uint64_t least_bytes = 1U << 20U;
    return wanted >= least_bytes && end - first <= wanted + wanted / 4 ? mapped_.range(first, end) : nullptr;
}

void RecordFile::read(Dataset const& dataset, std::span<std::byte> target, MappedRange const* mapped) const
{
    if (!dataset.fault.empty()) {
        refuse("{}", dataset.fault);
    }
    if (dataset.chunks.empty() && !target.empty()) {
        Buffer const whole(target.size() < dataset.size ? dataset.size : 0);
        hdf5::Lock const lock;
        Handle const handle = hdf5::open_member(**file_, dataset.path);
        checked(H5Dread(*handle, *Handle(H5Dget_type(*handle)), H5S_ALL, H5S_ALL, H5P_DEFAULT,
                        whole.size() > 0 ? whole.data() : target.data()));
        std::ranges::copy(whole.bytes().first(std::min(whole.size(), target.size())), target.begin());
        return;
    }
    for (auto chunk = dataset.chunks.begin(); !target.empty(); ++chunk) {
        std::size_t const count = std::min<std::uint64_t>(dataset.chunk_size, target.size());
        read_chunk(*chunk, dataset.chunk_size, target.first(count), mapped);
        target = target.subspan(count);
    }
}

void RecordFile::read_chunk(Chunk const& chunk, std::uint64_t size, std::span<std::byte> target,
                            MappedRange const* mapped) const
{
    if (chunk.offset > bytes_.size() || chunk.stored_size > bytes_.size() - chunk.offset) {
        refuse("it lies beyond the end of the file");
    }
    if (!chunk.is_deflated) {
        if (mapped == nullptr || !mapped->copy(chunk.offset, target)) {
            bytes_.read_into(chunk.offset, target);
        }
    } else if (!inflate_into(bytes_.read(chunk.offset, chunk.stored_size).bytes(), size, target)) {
        refuse("its compressed bytes are corrupt");
    }
}

} // namespace wirespeed::raw
