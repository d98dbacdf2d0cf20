#include "files/raw/hdf5.hpp"

#include "core/check.hpp"

namespace wirespeed::raw::hdf5 {
namespace {

std::mutex library_mutex;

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
    refuse("it is cut short or corrupt (HDF5: {})", last_cause());
}

std::vector<std::string> members_of(hid_t group)
{
    std::vector<std::string> names;
    auto const note = [](hid_t /*group*/, char const* name, H5L_info_t const* link, void* list) {
        if (link->type == H5L_TYPE_HARD) {
            static_cast<std::vector<std::string>*>(list)->emplace_back(name);
        }
        return 0;
    };
    checked(H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, note, &names));
    return names;
}

} // namespace wirespeed::raw::hdf5
