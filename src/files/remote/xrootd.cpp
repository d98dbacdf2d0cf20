#include "core/check.hpp"
#include "core/text.hpp"
#include "files/remote/transport.hpp"
#include "io/cells.hpp"

#include <XProtocol/XProtocol.hh>
#include <XrdCl/XrdClDefaultEnv.hh>
#include <XrdCl/XrdClFile.hh>
#include <XrdCl/XrdClFileSystem.hh>
#include <memory>
#include <set>

namespace wirespeed::remote {
namespace {

constexpr std::uint32_t block_bytes = 16U << 20U; // so that a distant server's delay hardly counts

bool is_answer(XrdCl::XRootDStatus const& status, std::set<std::uint32_t> const& errors)
{
    return status.code == XrdCl::errErrorResponse && errors.contains(status.errNo);
}

void check(XrdCl::XRootDStatus const& status)
{
    if (is_answer(status, {kXR_NotFound, kXR_NotAuthorized, kXR_isDirectory, kXR_NotFile, kXR_ArgInvalid})) {
        refuse("{}", trimmed(status.ToStr()));
    }
    if (!status.IsOK()) {
        fail("{}", trimmed(status.ToStr()));
    }
}

XrdCl::URL parsed(std::string const& url)
{
    XrdCl::URL place(url);
    if (!place.IsValid()) {
        refuse("it is not a URL like root://HOST:PORT//PATH");
    }
    return place;
}

/// Empty if the server keeps none.
std::string checksum_at(XrdCl::URL const& place)
{
    XrdCl::Buffer question;
    question.FromString(place.GetPathWithParams());
    XrdCl::Buffer* given = nullptr;
    XrdCl::XRootDStatus const status = XrdCl::FileSystem(place).Query(XrdCl::QueryCode::Checksum, question, given);
    std::unique_ptr<XrdCl::Buffer> const answer(given);
    if (is_answer(status, {kXR_Unsupported})) {
        return "";
    }
    check(status);
    std::vector<std::string> const words = split_words(lower_case(answer->ToString()));
    return words.size() >= 2 ? fmt::format("{}:{:0>8}", words[0], words[1]) : "";
}

RemoteFile described(XrdCl::StatInfo const& info)
{
    return {.bytes = info.GetSize(), .modified_unix_s = static_cast<std::int64_t>(info.GetModTime())};
}

class XRootD final : public Transport {
  public:
    /// By itself the client would try for ten minutes, and then remember a failure for half an hour. XRD_ variables
    /// still overrule these.
    XRootD()
    {
        XrdCl::Env& settings = *XrdCl::DefaultEnv::GetEnv();
        settings.PutInt("ConnectionWindow", 20);
        settings.PutInt("ConnectionRetry", 1);
        settings.PutInt("StreamErrorWindow", 0);
        settings.PutInt("TimeoutResolution", 2);
    }

    std::optional<RemoteFile> stat(std::string const& url, bool with_checksum) const override
    {
        XrdCl::URL const place = parsed(url);
        XrdCl::StatInfo* given = nullptr;
        XrdCl::XRootDStatus const status = XrdCl::FileSystem(place).Stat(place.GetPathWithParams(), given);
        std::unique_ptr<XrdCl::StatInfo> const info(given);
        if (is_answer(status, {kXR_NotFound})) {
            return std::nullopt;
        }
        check(status);
        RemoteFile found = described(*info);
        found.checksum = with_checksum ? checksum_at(place) : "";
        return found;
    }

    RemoteFile get(std::string const& url, std::function<void(Bytes)> const& take) const override
    {
        XrdCl::URL const place = parsed(url);
        XrdCl::File file;
        file.SetProperty("ReadRecovery", "false"); // the caller tries again, a bounded number of times
        check(file.Open(url, XrdCl::OpenFlags::Read));
        XrdCl::StatInfo* given = nullptr;
        check(file.Stat(false, given));
        RemoteFile found = described(*std::unique_ptr<XrdCl::StatInfo>(given));
        Buffer block(std::min<std::uint64_t>(block_bytes, found.bytes));
        std::uint32_t got = 1;
        for (std::uint64_t at = 0; at < found.bytes && got > 0; at += got) {
            check(file.Read(at, block.size(), block.data(), got));
            take(block.bytes().first(got));
        }
        check(file.Close());
        found.checksum = checksum_at(place);
        return found;
    }

    void put(InputFile const& source, std::string const& url) const override
    {
        using Access = XrdCl::Access;
        XrdCl::File file;
        file.SetProperty("WriteRecovery", "false");
        check(file.Open(parsed(url).GetURL(), XrdCl::OpenFlags::Delete | XrdCl::OpenFlags::MakePath,
                        Access::UR | Access::UW | Access::GR | Access::OR));
        for (std::uint64_t at = 0; at < source.size(); at += block_bytes) {
            Buffer const block = source.read(at, std::min<std::uint64_t>(block_bytes, source.size() - at));
            check(file.Write(at, block.size(), block.data()));
        }
        check(file.Close());
    }
};

} // namespace
} // namespace wirespeed::remote

wirespeed::remote::Transport const* wirespeed_transport()
{
    static wirespeed::remote::XRootD const transport;
    return &transport;
}
