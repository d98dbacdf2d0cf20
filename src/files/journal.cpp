#include "files/journal.hpp"

#include "core/check.hpp"
#include "files/provenance.hpp"

namespace wirespeed {

Journal::Journal(std::filesystem::path const& output)
    : path_(OutputFile::kept_path(output, suffix)), file_(OutputFile::kept(output, suffix))
{
    if (!file_->try_lock()) {
        refuse("{}: another job is writing it", output.string());
    }
    Buffer const content = in_context(path_.string(), [&] { return read_file(path_); });
    std::string_view const text = as_text(content.bytes());
    for (std::size_t end = 0; (end = text.find('\n', ends_.back())) != std::string_view::npos;
         ends_.push_back(end + 1)) {
        auto line = nlohmann::json::parse(text.substr(ends_.back(), end - ends_.back()), nullptr, false);
        if (!line.is_object()) {
            break;
        }
        earlier_.push_back(std::move(line));
    }
}

Journal::~Journal()
{
    if (std::error_code ignored; file_->size() == 0) {
        std::filesystem::remove(path_, ignored);
    }
}

void Journal::keep(std::size_t lines)
{
    ends_.resize(std::min(ends_.size(), lines + 1));
    file_->truncate(ends_.back());
}

void Journal::append(nlohmann::json const& line)
{
    if (file_->size() > ends_.back()) {
        file_->truncate(ends_.back()); // what is left of a line that failed
    }
    file_->write(bytes_of(to_text(line) + "\n"));
    ends_.push_back(file_->size());
}

} // namespace wirespeed
