#include "files/remote/transfer.hpp"

#include "core/check.hpp"
#include "core/installation.hpp"
#include "core/log.hpp"
#include "core/retry.hpp"
#include "core/text.hpp"
#include "files/checksum.hpp"
#include "files/remote/transport.hpp"
#include "files/remote/url.hpp"

#include <dlfcn.h>

#include <map>
#include <mutex>

namespace wirespeed::remote {
namespace {

/// Never unloaded: the libraries leave threads behind.
Transport const& transport_for(std::string const& url)
{
    static std::map<std::string, std::string> const modules = {{"root", "xrootd"},  {"roots", "xrootd"},
                                                               {"xroot", "xrootd"}, {"xroots", "xrootd"},
                                                               {"http", "http"},    {"https", "http"}};
    auto const module = modules.find(scheme_of(url));
    if (module == modules.end()) {
        refuse("{}: a URL must begin with root://, roots://, http:// or https://", public_name(url));
    }
    std::filesystem::path const path = module_folder() / (module->second + ".so");
    void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* const entry = library != nullptr ? dlsym(library, "wirespeed_transport") : nullptr;
    if (entry == nullptr) {
        fail("{}: such a URL needs {}, and a wirespeed that was built with it: {}", public_name(url),
             module->second == "http" ? "libcurl" : "XRootD's client library", dlerror());
    }
    return *reinterpret_cast<decltype(&wirespeed_transport)>(entry)();
}

/// A server may repeat the query in its answer.
std::string public_message(std::string const& url, std::string message)
{
    std::size_t const mark = url.find('?');
    std::string const query = mark != std::string::npos ? url.substr(mark + 1) : "";
    for (std::size_t at = 0; !query.empty() && (at = message.find(query)) != std::string::npos;) {
        message.erase(at, query.size());
    }
    return fmt::format("{}: {}", public_name(url), printable(without_credentials(message)));
}

auto attempted(std::string const& url, int attempts, auto const& work)
{
    Transport const& transport = transport_for(url);
    return with_retries(attempts, [&] {
        try {
            return work(transport);
        } catch (InputError const& error) {
            refuse("{}", public_message(url, error.what()));
        } catch (Error const& error) {
            fail("{}", public_message(url, error.what()));
        }
    });
}

RemoteFile checked_copy(std::filesystem::path const& path, std::string const& url, RemoteFile there)
{
    there.url = public_name(url);
    if (std::uint64_t const bytes = std::filesystem::file_size(path); bytes != there.bytes) {
        fail("the server has {} bytes, but our copy has {}", there.bytes, bytes);
    }
    if (!is_checksum_kind(there.checksum.substr(0, there.checksum.find(':')))) {
        static std::once_flag warned;
        std::call_once(warned, [&] {
            warn(fmt::format("{}: the server gives no checksum that we know, so only sizes are compared", there.url));
        });
    } else if (!has_checksum(path, there.checksum)) {
        fail("our copy does not have the server's checksum, {}", there.checksum);
    }
    return there;
}

} // namespace

void check_url(std::string const& url)
{
    transport_for(url);
}

std::optional<RemoteFile> stat(std::string const& url, bool with_checksum)
{
    std::optional<RemoteFile> found =
        attempted(url, 1, [&](Transport const& transport) { return transport.stat(url, with_checksum); });
    if (found) {
        found->url = public_name(url);
    }
    return found;
}

RemoteFile download(std::string const& url, std::filesystem::path const& path)
{
    return attempted(url, transfer_attempts(), [&](Transport const& transport) {
        OutputFile file(path);
        RemoteFile const there = transport.get(url, [&](Bytes content) { file.write(content); });
        RemoteFile copied = checked_copy(file.partial_path(), url, there);
        file.commit();
        return copied;
    });
}

RemoteFile upload(std::filesystem::path const& path, std::string const& url)
{
    return attempted(url, transfer_attempts(), [&](Transport const& transport) {
        transport.put(InputFile(path), url);
        std::optional<RemoteFile> const there = transport.stat(url, true);
        if (!there) {
            fail("the server took it, but does not have it");
        }
        return checked_copy(path, url, *there);
    });
}

} // namespace wirespeed::remote
