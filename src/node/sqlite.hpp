#pragma once

#include "core/error.hpp"

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

struct sqlite3;      // NOLINT(readability-identifier-naming)
struct sqlite3_stmt; // NOLINT(readability-identifier-naming)

namespace wirespeed::node {

/// A message of SQLite's, without the file's name.
class SqlError : public Error {
  public:
    using Error::Error;
};

/// Values reach SQL only as its parameters.
class Statement {
  public:
    Statement(sqlite3* database, std::string_view sql);

    /// Gives the next parameters their values.
    Statement& bind(auto const&... values)
    {
        (bind_one(values), ...);
        return *this;
    }

    /// Runs one that gives no rows, and makes it ready to be run again.
    void run(auto const&... values) { bind(values...).next(); }

    /// Moves to the next row. At the end it gives false, and is ready to be run again.
    bool next();

    /// Columns count from 0.
    std::optional<double> number(int column) const;
    std::int64_t integer(int column) const;
    std::string text(int column) const;

  private:
    void bind_one(std::string_view text);
    void bind_one(std::string const& text) { bind_one(std::string_view(text)); }
    void bind_number(std::optional<double> number);

    template <class Number>
        requires std::is_arithmetic_v<Number>
    void bind_one(Number number)
    {
        bind_number(static_cast<double>(number));
    }

    template <class Number>
    void bind_one(std::optional<Number> const& number)
    {
        bind_number(number);
    }

    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
    int bound_ = 0;
};

class Database {
  public:
    enum class Mode { read, write };

    Database(std::filesystem::path const& path, Mode mode);

    static bool is_sqlite(std::filesystem::path const& path);

    void execute(std::string const& sql);
    Statement prepare(std::string_view sql) const { return {handle_.get(), sql}; }

    /// False, with the transaction still open, if a reader is in the way for longer than `patience_ms`.
    bool commit(int patience_ms);

    std::int64_t pragma(std::string_view name) const;
    bool has(std::string_view table) const;
    bool has(std::string_view table, std::string_view column) const;

  private:
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

} // namespace wirespeed::node
