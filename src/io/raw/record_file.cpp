#include "io/raw/record_file.hpp"

#include "core/check.hpp"
#include "core/limits.hpp"
#include "io/file.hpp"

#include <hdf5.h>

#include <algorithm>
#include <mutex>
#include <regex>

namespace wirespeed::raw {
namespace {

/// Held for every call: most builds of HDF5 are not thread-safe. It also keeps the library quiet and its plug-ins
/// off, and gives the host program its own settings back.
class Session {
  public:
    Session()
    {
        H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
        H5PLget_loading_state(&plugins_);
        H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
        H5PLset_loading_state(0);
    }
    Session(Session const&) = delete;
    Session& operator=(Session const&) = delete;
    ~Session()
    {
        H5PLset_loading_state(plugins_);
        H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_);
    }

  private:
    static inline std::mutex mutex;

    std::scoped_lock<std::mutex> lock_{mutex};
    H5E_auto2_t printer_ = nullptr;
    void* printer_data_ = nullptr;
    unsigned plugins_ = 0;
};

/// Refuses with the library's own first cause if `result` is negative.
template <class Result>
Result checked(Result result)
{
    if (result < 0) {
        std::string cause;
        auto const note = [](unsigned depth, H5E_error2_t const* error, void* text) {
            if (depth == 0 && error->desc != nullptr) {
                *static_cast<std::string*>(text) = error->desc;
            }
            return 0;
        };
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note, &cause);
        refuse("it is cut short or corrupt (HDF5: {})", cause);
    }
    return result;
}

/// Owns an identifier of any kind.
class Owned {
  public:
    explicit Owned(hid_t id) : id_(checked(id)) {}
    Owned(Owned const&) = delete;
    Owned& operator=(Owned const&) = delete;
    ~Owned() { H5Idec_ref(id_); }

    hid_t operator*() const { return id_; }

  private:
    hid_t id_;
};

/// The names of a group's members, without any that are links.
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

Buffer read_bytes(hid_t group, std::string const& name, std::uint64_t most)
{
    Owned const dataset(H5Dopen2(group, name.c_str(), H5P_DEFAULT));
    Owned const creation(H5Dget_create_plist(*dataset));
    if (H5Pget_layout(*creation) == H5D_VIRTUAL || H5Pget_external_count(*creation) != 0) {
        refuse("its bytes are in another file");
    }
    Owned const type(H5Dget_type(*dataset));
    auto const size = static_cast<std::uint64_t>(checked(H5Sget_simple_extent_npoints(*Owned(H5Dget_space(*dataset)))));
    if (H5Tget_size(*type) != 1 || size > most) {
        refuse("it is not an array of bytes, or makes the record larger than the limit of {} GiB",
               (most_member_bytes + 1) >> 30U);
    }
    Buffer bytes(size);
    checked(size > 0 ? H5Dread(*dataset, *type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()) : 0);
    return bytes;
}

} // namespace

class RecordFile::Handle : public Owned {
    using Owned::Owned;
};

bool is_hdf5(std::filesystem::path const& path)
{
    constexpr std::string_view signature = "\x89HDF\r\n\x1A\n";
    InputFile const file(path);
    return file.size() >= signature.size() && as_text(file.read(0, signature.size()).bytes()) == signature;
}

RecordFile::RecordFile(std::filesystem::path const& path)
{
    Session const session;
    Owned const access(H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_file_locking(*access, false, true); // many batch file systems have no locks
    auto file = std::make_unique<Handle>(H5Fopen(path.c_str(), H5F_ACC_RDONLY, *access));
    std::regex const pattern(R"(TriggerRecord0*(\d{1,9})(?:\.0*(\d{1,9}))?)");
    for (std::string const& name : members_of(**file)) {
        if (std::smatch parts; name.size() < 100 && std::regex_match(name, parts, pattern)) {
            records_.push_back({std::stoi(parts[1]), parts[2].matched ? std::stoi(parts[2]) : 0, name});
        }
    }
    if (records_.empty()) {
        refuse("it is an HDF5 file, but has no TriggerRecord group, as DUNE's raw data does");
    }
    std::ranges::sort(records_);
    file_ = std::move(file);
}

RecordFile::~RecordFile()
{
    Session const session;
    file_.reset();
}

std::vector<Fragment> RecordFile::fragments(Record const& record) const
{
    Session const session;
    Owned const group(H5Gopen2(**file_, record.group.c_str(), H5P_DEFAULT));
    if (std::ranges::count(members_of(*group), "RawData") == 0) {
        refuse("it has no group RawData");
    }
    Owned const data(H5Gopen2(*group, "RawData", H5P_DEFAULT));
    std::vector<Fragment> fragments;
    std::uint64_t room = most_member_bytes;
    for (std::string const& name : members_of(*data)) {
        if (name.ends_with("_WIBEth")) {
            Fragment& fragment = fragments.emplace_back(Fragment{name});
            try {
                fragment.bytes = read_bytes(*data, name, room);
                room -= fragment.bytes.size();
            } catch (InputError const& error) {
                fragment.fault = error.what();
            }
        }
    }
    return fragments;
}

} // namespace wirespeed::raw
