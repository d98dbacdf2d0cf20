#pragma once

#include "files/remote_file.hpp"

#include <filesystem>
#include <optional>

/// Files on root:// and https:// servers. Errors name the URL without its credentials. An InputError would only happen
/// again; an Error may pass.
namespace wirespeed::remote {

/// Refuses a URL of another protocol, or one whose library is missing. Nothing is contacted.
void check_url(std::string const& url);

/// Asks once. Nothing if there is no such file.
std::optional<RemoteFile> stat(std::string const& url, bool with_checksum);

/// These two hold the copy to the server's size and checksum, and try again after a failure that may pass.
RemoteFile download(std::string const& url, std::filesystem::path const& path);
RemoteFile upload(std::filesystem::path const& path, std::string const& url);

} // namespace wirespeed::remote
