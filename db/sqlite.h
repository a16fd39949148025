#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

// The little of SQLite that the store needs, with errors as exceptions.
namespace culprit::db {

/// The disk or the system failed.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The file is damaged, not culprit's, or from a newer culprit. It has not been changed.
class Unusable : public Error {
 public:
  using Error::Error;
};

/// Bytes that need not be text.
struct Blob {
  std::string_view bytes;
};

class Statement {
 public:
  /// Binds the next parameters, in order.
  template <typename... Values>
  Statement& bind(const Values&... values) {
    (bind_one(values), ...);
    return *this;
  }

  /// Moves to the next row; false when there is none, after which it can be bound and run again.
  bool step();

  // Each of these reads the row's next column.
  std::int64_t integer();
  double real();
  std::string text();
  std::optional<std::int64_t> optional_integer();
  std::optional<double> optional_real();
  std::optional<std::string> optional_text();

 private:
  friend class Connection;
  explicit Statement(sqlite3_stmt* handle);

  void bind_one(std::int64_t value);
  void bind_one(double value);
  void bind_one(std::string_view value);
  void bind_one(Blob value);
  void bind_one(std::integral auto value) { bind_one(static_cast<std::int64_t>(value)); }
  template <typename Value>
  void bind_one(const std::optional<Value>& value) {
    value ? bind_one(*value) : bind_null();
  }
  void bind_null();
  /// Moves past the next column if it is NULL.
  bool skip_null();
  void check(int status) const;

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
  int parameter_ = 0;
  int column_ = 0;
};

/// What `read` makes of each row.
template <typename Read>
auto all_rows(Statement rows, Read read) {
  std::vector<std::invoke_result_t<Read, Statement&>> all;
  while (rows.step()) {
    all.push_back(read(rows));
  }
  return all;
}

class Connection {
 public:
  enum class Mode {
    ReadOnly,
    Immutable,  ///< Takes no locks and makes no side files, so nobody may be writing.
    ReadWrite,
  };

  Connection(const std::filesystem::path& file, Mode mode);

  /// A copy in memory, which can be changed.
  Connection copy() const;

  /// Runs any number of statements without parameters.
  void execute(const std::string& sql) const;

  template <typename... Values>
  Statement query(std::string_view sql, const Values&... values) const {
    Statement statement = prepare(sql);
    statement.bind(values...);
    return statement;
  }

  /// Runs one statement and returns how many rows it changed.
  template <typename... Values>
  std::int64_t change(std::string_view sql, const Values&... values) const {
    query(sql, values...).step();
    return changes();
  }

  /// The first column of the first row, or 0.
  template <typename... Values>
  std::int64_t integer(std::string_view sql, const Values&... values) const {
    Statement statement = query(sql, values...);
    return statement.step() ? statement.integer() : 0;
  }

  std::int64_t last_id() const;

 private:
  friend class Transaction;
  Statement prepare(std::string_view sql) const;
  std::int64_t changes() const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

/// Takes the write lock at once, and rolls back unless committed. Inside another, it joins that.
class Transaction {
 public:
  explicit Transaction(const Connection& connection);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  const Connection& connection_;
  bool open_;
};

}  // namespace culprit::db
