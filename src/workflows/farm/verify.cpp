#include "workflows/farm/verify.hpp"

#include "core/log.hpp"
#include "core/text.hpp"
#include "files/provenance.hpp"
#include "files/remote/transfer.hpp"
#include "files/remote/url.hpp"
#include "io/data_file.hpp"

#include <sys/stat.h>

namespace wirespeed {
namespace {

namespace fs = std::filesystem;
using Kind = ResultCheck::Kind;
using nlohmann::json;

/// All zero if there is no such file.
struct Stamp {
    explicit Stamp(fs::path const& path)
    {
        if (struct stat facts{}; ::stat(path.c_str(), &facts) == 0) {
            auto const ns = [](timespec time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; };
            bytes = facts.st_size;
            modified_ns = ns(facts.st_mtim);
            changed_ns = ns(facts.st_ctim);
        }
    }

    bool exists() const { return changed_ns != 0; }
    std::string text() const { return fmt::format("{} {} {}", bytes, modified_ns, changed_ns); }

    std::int64_t bytes = 0;
    std::int64_t modified_ns = 0;
    std::int64_t changed_ns = 0; ///< no copy can keep this one
};

/// Whether a file on a server is the one that was described; nothing if that cannot be told.
std::optional<bool> is_same(Servers& servers, std::string const& url, json const& described, bool must_exist)
{
    Servers::Answer answer = servers.stat(url, false);
    if (!answer.file) {
        return answer.has_answered && must_exist ? std::optional(false) : std::nullopt;
    }
    if (answer.file->bytes != described.at("bytes")) {
        return false;
    }
    bool const is_same_place = url == described.at("url").get<std::string>();
    if (is_same_place && answer.file->modified_unix_s == described.at("modified_unix_s") &&
        answer.file->modified_unix_s != 0) {
        return true;
    }
    answer = servers.stat(url, true); // which may make the server read it all
    if (!answer.file) {
        return std::nullopt;
    }
    if (answer.file->checksum.empty()) {
        return is_same_place && answer.file->modified_unix_s == described.at("modified_unix_s");
    }
    return answer.file->checksum == described.at("checksum").get<std::string>();
}

class Checker {
  public:
    Checker(fs::path const& results, Recipe const& recipe, std::string const& input, CheckOptions const& options)
        : recipe_(recipe), input_(input), options_(options), result_(results / recipe.result_name(input)),
          provenance_path_(results / recipe.provenance_name(input))
    {
    }

    ResultCheck check()
    {
        if (!Stamp(provenance_path_).exists()) {
            return found(Kind::absent, Stamp(result_).exists() ? "its result has no provenance" : "");
        }
        try {
            provenance_ = json::parse(read_text(provenance_path_));
            return check_against_provenance();
        } catch (json::exception const&) {
            return found(Kind::damaged, "its provenance is damaged");
        } catch (InputError const& error) {
            return found(Kind::damaged, fmt::format("its provenance cannot be read: {}", error.what()));
        }
    }

  private:
    ResultCheck found(Kind kind, std::string cause = "") const
    {
        return {kind, std::move(cause), made_from_, has_seen_input_};
    }

    ResultCheck check_against_provenance()
    {
        made_from_ = provenance_.at("inputs").at(0);
        bool const is_copied = provenance_.contains("copied_to");
        if (!is_copied && !Stamp(result_).exists()) {
            return found(Kind::absent, "its result has been deleted");
        }
        for (auto const& [key, values] : recipe_.settings) {
            if (std::ranges::count(values, provenance_.at("job").value(key, "")) == 0) {
                return found(Kind::other_settings, fmt::format("its result was made with other settings ({})", key));
            }
        }
        std::optional<bool> const is_of_input = remote::is_url(input_) ? is_of_remote_input() : is_of_local_input();
        has_seen_input_ = is_of_input.has_value();
        if (provenance_.at("inputs").size() != 1 || !is_of_input.value_or(true)) {
            return found(Kind::outdated, "it has changed since its result was made");
        }
        if (std::optional<std::string> const damage = is_copied ? damage_of_copy() : local_damage()) {
            return found(Kind::damaged, "its result is damaged: " + *damage);
        }
        if (!is_copied && !recipe_.copy_to.empty()) {
            return found(Kind::uncopied, "its result has not been copied");
        }
        if (json const& skipped = provenance_.at("skipped"); !skipped.empty()) {
            return found(Kind::partial, fmt::format("{} skipped; the first is {}", counted(skipped.size(), "frame"),
                                                    skipped.at(0).get<std::string>()));
        }
        return found(Kind::whole);
    }

    std::optional<bool> is_of_local_input() const
    {
        try {
            if (input_hash(input_, provenance_.value("journal", 1)) !=
                provenance_.at("input_hashes").at(0).get<std::string>()) {
                return false;
            }
            // A hash of samples, or of a zip's directory, stays the same when damage is repaired.
            Stamp const input(input_);
            std::int64_t const made_ns = Stamp(provenance_path_).modified_ns;
            if (!provenance_.at("skipped").empty()) {
                return input.changed_ns <= made_ns;
            }
            return input.modified_ns <= made_ns || is_hashed_whole(input_);
        } catch (InputError const&) { // it has been purged
            return std::nullopt;
        }
    }

    std::optional<bool> is_of_remote_input() const
    {
        if (!provenance_.contains("remote_inputs") || options_.servers == nullptr) {
            return std::nullopt;
        }
        return is_same(*options_.servers, input_, provenance_["remote_inputs"].at(0), false);
    }

    std::optional<std::string> local_damage() const
    {
        return options_.reads_result ? damage_of(result_, provenance_) : std::nullopt;
    }

    std::optional<std::string> damage_of_copy() const
    {
        json const& copy = provenance_["copied_to"];
        if (options_.servers == nullptr || is_same(*options_.servers, copy.at("url"), copy, true).value_or(true)) {
            return std::nullopt;
        }
        return "the server's copy has changed, or is gone";
    }

    Recipe const& recipe_;
    std::string const& input_;
    CheckOptions const& options_;
    fs::path result_;
    fs::path provenance_path_;
    json provenance_;
    std::string made_from_;
    bool has_seen_input_ = false;
};

} // namespace

Servers::Answer Servers::stat(std::string const& url, bool with_checksum)
{
    std::string const server = url.substr(0, url.find('/', url.find("//") + 2));
    if (std::scoped_lock const lock(mutex_); silent_.contains(server)) {
        return {};
    }
    try {
        return {true, remote::stat(url, with_checksum)};
    } catch (Error const& error) {
        if (std::scoped_lock const lock(mutex_); silent_.insert(server).second) {
            warn(fmt::format("{}; that server's files are taken to be unchanged", error.what()));
        }
        return {};
    }
}

ResultCheck check_result(fs::path const& results, Recipe const& recipe, std::string const& input,
                         CheckOptions const& options)
{
    return Checker(results, recipe, input, options).check();
}

std::string seal_of(fs::path const& results, Recipe const& recipe, std::string const& input)
{
    Stamp const provenance(results / recipe.provenance_name(input));
    if (!provenance.exists()) {
        return {};
    }
    std::string const all =
        fmt::format("{} {} {} {} {} {}", recipe.identity, recipe.copy_to, input, Stamp(input).text(),
                    Stamp(results / recipe.result_name(input)).text(), provenance.text());
    return sha256(bytes_of(all)).substr(0, 16);
}

} // namespace wirespeed
