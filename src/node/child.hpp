#pragma once

#include "node/telemetry/kernel_files.hpp"

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace wirespeed::node {

/// A program to run. No shell interprets its arguments.
struct Command {
    std::vector<std::string> arguments;             ///< the first is sought on PATH, unless it has a slash
    std::map<std::string, std::string> environment; ///< on top of this process's
    std::filesystem::path folder;                   ///< to run in; if empty, this process's
    int output = 1;                                 ///< the descriptor that becomes its standard output
    int errors = 2;
    std::vector<std::string> unset; ///< variables of this process that it does not get
};

struct ExitStatus {
    int code = 0;   ///< as a shell gives it: 128 and the signal's number, if one ended the process
    int signal = 0; ///< or 0

    /// "exited with 3", "was ended by signal 15 (Terminated)".
    std::string describe() const;
};

/// Refuses a program that does not exist or may not be run.
std::filesystem::path find_program(std::string const& name);

/// A running program. It starts with the signal settings that this process was given, and the calling thread's cores.
class Child {
  public:
    explicit Child(Command const& command);
    Child(Child const&) = delete;
    Child& operator=(Child const&) = delete;

    /// Ends it if it still runs, and reaps it. Until then its pid stays its own, and its entry stays in /proc.
    ~Child();

    pid_t pid() const { return pid_; }

    /// These three are thread-safe.
    void signal(int number) const;
    ExitStatus wait() const;
    std::optional<ExitStatus> status() const;

  private:
    std::optional<ExitStatus> look(int flags) const;

    pid_t pid_ = 0;
};

/// An unnamed file for children to write to.
class Transcript {
  public:
    Transcript();

    int descriptor() const { return file_.get(); }

    /// Its last `most` bytes, without the blanks at their ends.
    std::string text(std::size_t most = std::string::npos) const;

  private:
    Descriptor file_;
};

/// Runs a program to its end and gives its standard output, or fails with what it said.
std::string output_of(Command command);

/// With each "{name}" of `values` replaced. Other braces stay, and so do any within a value.
std::vector<std::string> filled(std::vector<std::string> const& words,
                                std::map<std::string, std::string> const& values);

/// Whether some word has "{name}" in it.
bool has_placeholder(std::vector<std::string> const& words, std::string const& name);

/// `word` as a POSIX shell reads it back.
std::string shell_quoted(std::string const& word);
std::string shell_line(std::vector<std::string> const& words);

} // namespace wirespeed::node
