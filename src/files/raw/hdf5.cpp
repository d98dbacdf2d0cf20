#include "files/raw/hdf5.hpp"

#include "core/check.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"

#include <lzf.h>

namespace wirespeed::raw::hdf5 {
namespace {

std::mutex library_mutex;

/// As HDF5 calls a filter: it replaces `*bytes`, and gives their new count or 0. Its third value is a chunk's size.
std::size_t expand_lzf(unsigned flags, std::size_t value_count, unsigned const* values, std::size_t count,
                       std::size_t* capacity, void** bytes)
{
    if ((flags & H5Z_FLAG_REVERSE) == 0 || value_count < 3 || values[2] > most_fragment_bytes || count == 0) {
        return 0;
    }
    void* expanded = H5allocate_memory(values[2], false);
    unsigned const size = expanded != nullptr ? lzf_decompress(*bytes, count, expanded, values[2]) : 0;
    if (size > 0) {
        std::swap(*bytes, expanded);
        *capacity = values[2];
    }
    H5free_memory(expanded);
    return size;
}

} // namespace

Lock::Lock() : lock_(library_mutex)
{
    H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
    H5PLget_loading_state(&plugins_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    H5PLset_loading_state(0);
}

Lock::~Lock()
{
    H5PLset_loading_state(plugins_);
    H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_);
}

std::string last_cause()
{
    std::string cause;
    auto const note = [](unsigned depth, H5E_error2_t const* error, void* text) {
        if (depth == 0 && error->desc != nullptr) {
            *static_cast<std::string*>(text) = error->desc;
        }
        return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note, &cause);
    return cause;
}

void refuse_as_corrupt()
{
    std::string const cause = last_cause();
    if (cause.starts_with("bad version number")) {
        refuse("it is corrupt, or in a format too new for our HDF5 library, {}.{} ({}); write it without "
               "libver='latest', or rewrite it with a newer h5repack --high=2",
               H5_VERS_MAJOR, H5_VERS_MINOR, cause);
    }
    refuse("it is cut short or corrupt (HDF5: {})", cause);
}

std::vector<std::string> members_of(hid_t group)
{
    std::vector<std::string> names;
    auto const note = [](hid_t /*group*/, char const* name, H5L_info_t const* /*link*/, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(name);
        return 0;
    };
    checked(H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, note, &names));
    return names;
}

Handle open_member(hid_t group, std::string const& name)
{
    std::string other_file;
    auto const decline = [](char const* /*file*/, char const* /*group*/, char const* target, char const* /*object*/,
                            unsigned* /*flags*/, hid_t /*access*/, void* text) {
        *static_cast<std::string*>(text) = target;
        return -1;
    };
    Handle const access(H5Pcreate(H5P_LINK_ACCESS));
    checked(H5Pset_elink_cb(*access, decline, &other_file));
    hid_t const member = H5Oopen(group, name.c_str(), *access);
    if (!other_file.empty()) {
        refuse(
            "it is a link into the file \"{}\", and links out of a file are not followed; give that file as an input",
            printable(other_file));
    }
    return Handle(member);
}

void add_lzf_filter()
{
    static constexpr H5Z_class2_t filter{
        .version = H5Z_CLASS_T_VERS, .id = 32000, .decoder_present = 1, .name = "lzf", .filter = expand_lzf};
    if (H5Zfilter_avail(filter.id) <= 0) {
        checked(H5Zregister(&filter));
    }
}

} // namespace wirespeed::raw::hdf5
