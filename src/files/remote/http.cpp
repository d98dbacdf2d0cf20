#include "core/check.hpp"
#include "core/owner.hpp"
#include "core/text.hpp"
#include "files/remote/transport.hpp"
#include "io/cells.hpp"
#include "io/data_file.hpp"

#include <curl/curl.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <cstdlib>
#include <exception>

namespace wirespeed::remote {
namespace {

std::string variable(char const* name)
{
    char const* const value = std::getenv(name);
    return value != nullptr ? value : "";
}

/// Where the grid's tools leave it: in a variable, or in a file that one names.
std::string bearer_token()
{
    if (std::string token = variable("BEARER_TOKEN"); !token.empty()) {
        return token;
    }
    std::string const named = variable("BEARER_TOKEN_FILE");
    return named.empty() ? "" : in_context(named, [&] { return std::string(trimmed(read_text(named))); });
}

/// Of a header such as "adler32=0a1b2c3d, md5=…", in which all but Adler's are in base 64.
std::string checksum_in(std::string_view digests)
{
    std::string found;
    for (std::string const& digest : split_cells(digests, ",")) {
        std::string kind = lower_case(digest.substr(0, digest.find('=')));
        std::string const value = digest.substr(std::min(kind.size() + 1, digest.size()));
        if (kind == "adler32") {
            return fmt::format("{}:{:0>8}", kind, lower_case(value));
        }
        std::erase(kind, '-');
        std::vector<unsigned char> bytes(value.size());
        int const size = kind == "md5" ? 16 : 32;
        if ((kind == "md5" || kind == "sha256") &&
            EVP_DecodeBlock(bytes.data(), reinterpret_cast<unsigned char const*>(value.data()),
                            static_cast<int>(value.size())) >= size) {
            found = fmt::format("{}:{:02x}", kind, fmt::join(std::span(bytes).first(size), ""));
        }
    }
    return found;
}

class Request {
  public:
    Request(std::string const& url, bool with_checksum)
    {
        set(CURLOPT_URL, url.c_str());
        set(CURLOPT_FOLLOWLOCATION, 1L); // storage sends us on to the server that has the file
        set(CURLOPT_MAXREDIRS, 10L);
        set(CURLOPT_FAILONERROR, 1L);
        set(CURLOPT_FILETIME, 1L);
        set(CURLOPT_NOSIGNAL, 1L);
        set(CURLOPT_CONNECTTIMEOUT, 20L);
        set(CURLOPT_LOW_SPEED_LIMIT, 1L); // bytes a second, for so many seconds
        set(CURLOPT_LOW_SPEED_TIME, 300L);
        set(CURLOPT_HEADERDATA, this);
        set(CURLOPT_HEADERFUNCTION, &Request::on_header);
        set(CURLOPT_WRITEDATA, this);
        set(CURLOPT_WRITEFUNCTION, &Request::on_content);
        set(CURLOPT_HTTPHEADER, with_checksum ? headers_.get() : nullptr);
        if (lower_case(url).starts_with("https")) {
            offer_credentials();
        }
    }

    void set(CURLoption option, auto value) { curl_easy_setopt(handle_.get(), option, value); }

    /// Nothing if there is no such file.
    std::optional<RemoteFile> perform(std::function<void(Bytes)> const& take = {})
    {
        take_ = take;
        CURLcode const code = curl_easy_perform(handle_.get());
        if (failure_) {
            std::rethrow_exception(failure_);
        }
        auto const status = info<long>(CURLINFO_RESPONSE_CODE);
        if (status == 404 || status == 410) {
            return std::nullopt;
        }
        if (status >= 400 && status < 500 && status != 408 && status != 429) {
            refuse("the server refuses it, with HTTP status {}", status);
        }
        if (code == CURLE_URL_MALFORMAT || code == CURLE_PEER_FAILED_VERIFICATION) {
            refuse("{}", curl_easy_strerror(code));
        }
        if (status >= 300 || code != CURLE_OK) {
            fail("{}", status >= 300 ? fmt::format("HTTP status {}", status) : curl_easy_strerror(code));
        }
        auto const length = info<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T);
        return RemoteFile{"", length >= 0 ? static_cast<std::uint64_t>(length) : received_,
                          std::max<curl_off_t>(info<curl_off_t>(CURLINFO_FILETIME_T), 0), checksum_};
    }

  private:
    /// libcurl keeps them from any other host to which we are sent on.
    void offer_credentials()
    {
        set(CURLOPT_NETRC, CURL_NETRC_OPTIONAL);
        if (std::string const token = bearer_token(); !token.empty()) {
            set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
            set(CURLOPT_XOAUTH2_BEARER, token.c_str());
        }
        for (auto const& [name, option] : {std::pair("SSL_CERT_FILE", CURLOPT_CAINFO),
                                           {"X509_CERT_DIR", CURLOPT_CAPATH},
                                           {"X509_USER_PROXY", CURLOPT_SSLCERT}}) {
            if (std::string const value = variable(name); !value.empty()) {
                set(option, value.c_str());
            }
        }
    }

    template <class T>
    T info(CURLINFO which) const
    {
        T value{};
        curl_easy_getinfo(handle_.get(), which, &value);
        return value;
    }

    static std::size_t on_header(char const* data, std::size_t /*one*/, std::size_t size, Request* self)
    {
        constexpr std::string_view name = "digest:";
        if (std::string_view const line(data, size); lower_case(std::string(line)).starts_with(name)) {
            self->checksum_ = checksum_in(trimmed(line.substr(name.size())));
        }
        return size;
    }

    static std::size_t on_content(char const* data, std::size_t /*one*/, std::size_t size, Request* self)
    {
        try {
            if (self->take_) {
                self->take_(bytes_of(std::string_view(data, size)));
            }
            self->received_ += size;
            return size;
        } catch (...) { // it must not pass through C
            self->failure_ = std::current_exception();
            return 0;
        }
    }

    Owner<curl_slist*, curl_slist_free_all> headers_{
        curl_slist_append(nullptr, "Want-Digest: adler32, md5;q=0.5, sha-256;q=0.3")};
    Owner<CURL*, curl_easy_cleanup> handle_{curl_easy_init()};
    std::function<void(Bytes)> take_;
    std::exception_ptr failure_;
    std::uint64_t received_ = 0;
    std::string checksum_;
};

/// A file that is being sent. It starts again when we are sent on to another server.
struct Upload {
    int descriptor;
    off_t at = 0;

    static std::size_t read(char* data, std::size_t /*one*/, std::size_t size, Upload* self)
    {
        ssize_t const got = pread(self->descriptor, data, size, self->at);
        self->at += std::max<ssize_t>(got, 0);
        return got >= 0 ? got : CURL_READFUNC_ABORT;
    }

    static int seek(Upload* self, curl_off_t offset, int /*from_the_start*/)
    {
        self->at = offset;
        return CURL_SEEKFUNC_OK;
    }
};

class Http final : public Transport {
  public:
    Http() { curl_global_init(CURL_GLOBAL_DEFAULT); }

    std::optional<RemoteFile> stat(std::string const& url, bool with_checksum) const override
    {
        Request request(url, with_checksum);
        request.set(CURLOPT_NOBODY, 1L);
        return request.perform();
    }

    RemoteFile get(std::string const& url, std::function<void(Bytes)> const& take) const override
    {
        std::optional<RemoteFile> const found = Request(url, true).perform(take);
        if (!found) {
            refuse("the server has no such file");
        }
        return *found;
    }

    void put(InputFile const& file, std::string const& url) const override
    {
        Upload upload{file.descriptor()};
        Request request(url, false);
        request.set(CURLOPT_UPLOAD, 1L);
        request.set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(file.size()));
        request.set(CURLOPT_READDATA, &upload);
        request.set(CURLOPT_READFUNCTION, &Upload::read);
        request.set(CURLOPT_SEEKDATA, &upload);
        request.set(CURLOPT_SEEKFUNCTION, &Upload::seek);
        if (!request.perform()) {
            refuse("the server has no such folder");
        }
    }
};

} // namespace
} // namespace wirespeed::remote

wirespeed::remote::Transport const* wirespeed_transport()
{
    static wirespeed::remote::Http const transport;
    return &transport;
}
