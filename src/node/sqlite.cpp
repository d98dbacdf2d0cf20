#include "node/sqlite.hpp"

#include "node/telemetry/kernel_files.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <cmath>

namespace wirespeed::node {
namespace {

void check_sql(sqlite3* database, int status)
{
    if (status != SQLITE_OK) {
        throw SqlError(sqlite3_errmsg(database));
    }
}

} // namespace

Statement::Statement(sqlite3* database, std::string_view sql) : statement_(nullptr, sqlite3_finalize)
{
    sqlite3_stmt* prepared = nullptr;
    check_sql(database, sqlite3_prepare_v2(database, sql.data(), static_cast<int>(sql.size()), &prepared, nullptr));
    statement_.reset(prepared);
}

bool Statement::next()
{
    bound_ = 0;
    if (sqlite3_step(statement_.get()) == SQLITE_ROW) {
        return true;
    }
    check_sql(sqlite3_db_handle(statement_.get()), sqlite3_reset(statement_.get()));
    return false;
}

std::optional<double> Statement::number(int column) const
{
    sqlite3_value* const value = sqlite3_column_value(statement_.get(), column);
    int const type = sqlite3_value_type(value);
    bool const is_number =
        type == SQLITE_INTEGER || (type == SQLITE_FLOAT && std::isfinite(sqlite3_value_double(value)));
    return is_number ? std::optional(sqlite3_value_double(value)) : std::nullopt;
}

std::int64_t Statement::integer(int column) const
{
    return sqlite3_column_int64(statement_.get(), column);
}

std::string Statement::text(int column) const
{
    auto const* const text = reinterpret_cast<char const*>(sqlite3_column_text(statement_.get(), column));
    return text != nullptr ? text : "";
}

void Statement::bind_one(std::string_view text)
{
    sqlite3_bind_text64(statement_.get(), ++bound_, text.empty() ? "" : text.data(), text.size(), SQLITE_TRANSIENT,
                        SQLITE_UTF8);
}

void Statement::bind_number(std::optional<double> number)
{
    if (number) {
        sqlite3_bind_double(statement_.get(), ++bound_, *number);
    } else {
        sqlite3_bind_null(statement_.get(), ++bound_);
    }
}

// A reader opens the file for writing too, where it may, to roll back a transaction that a killed writer left.
// The path is made absolute, or SQLite would give ":memory:" and "file:..." meanings of their own.
Database::Database(std::filesystem::path const& path, Mode mode) : handle_(nullptr, sqlite3_close_v2)
{
    sqlite3* opened = nullptr;
    int const flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (mode == Mode::write ? SQLITE_OPEN_CREATE : 0);
    int const status = sqlite3_open_v2(std::filesystem::absolute(path).c_str(), &opened, flags, nullptr);
    handle_.reset(opened);
    check_sql(opened, status);
    sqlite3_busy_timeout(opened, 5000);
    if (mode == Mode::read) {
        execute("PRAGMA query_only = ON; PRAGMA trusted_schema = OFF; BEGIN"); // one view of a file that still grows
    }
}

bool Database::is_sqlite(std::filesystem::path const& path)
{
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored) && kernel_text(path).starts_with("SQLite format 3");
}

void Database::execute(std::string const& sql)
{
    check_sql(handle_.get(), sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

bool Database::commit(int patience_ms)
{
    sqlite3_busy_timeout(handle_.get(), patience_ms);
    int const status = sqlite3_exec(handle_.get(), "COMMIT", nullptr, nullptr, nullptr);
    if (status != SQLITE_BUSY) {
        check_sql(handle_.get(), status);
    }
    return status == SQLITE_OK;
}

std::int64_t Database::pragma(std::string_view name) const
{
    Statement query = prepare(fmt::format("PRAGMA {}", name));
    return query.next() ? query.integer(0) : 0;
}

bool Database::has(std::string_view table) const
{
    return prepare("SELECT 1 FROM pragma_table_info(?)").bind(table).next();
}

bool Database::has(std::string_view table, std::string_view column) const
{
    return prepare("SELECT 1 FROM pragma_table_info(?) WHERE name = ?").bind(table, column).next();
}

} // namespace wirespeed::node
