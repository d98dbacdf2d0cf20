#include "core/installation.hpp"

#include "core/check.hpp"

#include <dlfcn.h>

namespace wirespeed {
namespace {

std::filesystem::path const& library_folder()
{
    static std::filesystem::path const folder = [] {
        Dl_info library{};
        if (dladdr(reinterpret_cast<void const*>(&library_folder), &library) == 0) {
            fail("cannot tell where the wirespeed library is installed");
        }
        return std::filesystem::canonical(library.dli_fname).parent_path();
    }();
    return folder;
}

} // namespace

std::string_view version()
{
    return WIRESPEED_VERSION;
}

std::filesystem::path module_folder()
{
    return library_folder() / "wirespeed";
}

std::filesystem::path share_folder()
{
    return library_folder().parent_path() / "share" / "wirespeed";
}

std::filesystem::path program_path()
{
    return library_folder().parent_path() / "bin" / "wirespeed";
}

} // namespace wirespeed
