#pragma once

#include <hdf5.h>

#include <mutex>
#include <string>
#include <vector>

/// What it takes to call the HDF5 library from a program that is not ours alone.
namespace wirespeed::raw::hdf5 {

/// Held for every call: most builds of HDF5 are not thread-safe. It also keeps the library quiet and its plug-ins
/// off, and gives the host program its own settings back.
class Lock {
  public:
    Lock();
    Lock(Lock const&) = delete;
    Lock& operator=(Lock const&) = delete;
    ~Lock();

  private:
    std::scoped_lock<std::mutex> lock_;
    H5E_auto2_t printer_ = nullptr;
    void* printer_data_ = nullptr;
    unsigned plugins_ = 0;
};

/// The library's own first cause of the call that has just failed.
std::string last_cause();
[[noreturn]] void refuse_as_corrupt();

template <class Result>
Result checked(Result result)
{
    if (result < 0) {
        refuse_as_corrupt();
    }
    return result;
}

/// Owns an identifier of any kind.
class Handle {
  public:
    explicit Handle(hid_t id) : id_(checked(id)) {}
    Handle(Handle const&) = delete;
    Handle& operator=(Handle const&) = delete;
    ~Handle() { H5Idec_ref(id_); }

    hid_t operator*() const { return id_; }

  private:
    hid_t id_;
};

/// The names of a group's members.
std::vector<std::string> members_of(hid_t group);

/// Opens a group or a dataset. It follows links within the file, and refuses one that leads out of it.
Handle open_member(hid_t group, std::string const& name);

/// Lets the library undo h5py's LZF compression, for which it would need a plug-in.
void add_lzf_filter();

} // namespace wirespeed::raw::hdf5
