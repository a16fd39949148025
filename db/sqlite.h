#pragma once

#include <boost/pfr/core.hpp>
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

#include "model/commit.h"
#include "model/names.h"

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

/// A struct stands for one column or parameter for each of its fields. A commit and an enum stand
/// for their names.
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

  /// Reads the row's next columns, in order.
  template <typename... Values>
  void read(Values&... values) {
    (read_one(values), ...);
  }

 private:
  friend class Connection;
  explicit Statement(sqlite3_stmt* handle);

  template <typename Value>
  static constexpr bool is_struct =
      std::is_aggregate_v<Value> && std::is_class_v<Value> && !std::same_as<Value, model::CommitId>;
  template <typename Value>
  static constexpr int width() {
    if constexpr (is_struct<Value>) {
      return boost::pfr::tuple_size_v<Value>;
    }
    return 1;
  }

  void bind_one(std::int64_t value);
  void bind_one(double value);
  void bind_one(std::string_view value);
  void bind_one(std::integral auto value) { bind_one(static_cast<std::int64_t>(value)); }
  void bind_one(const model::CommitId& value) { bind_one(value.hex()); }
  void bind_one(model::Named auto value) { bind_one(model::name_of(value)); }
  template <typename Value>
  void bind_one(const std::optional<Value>& value) {
    value ? bind_one(*value) : bind_nulls(width<Value>());
  }
  template <typename Row>
    requires is_struct<Row>
  void bind_one(const Row& row) {
    boost::pfr::for_each_field(row, [this](const auto& field) { this->bind_one(field); });
  }
  void bind_nulls(int count);

  void read_one(double& value);
  void read_one(std::string& value) { value = text(); }
  void read_one(model::CommitId& value) { value = model::CommitId::from_hex(text()); }
  template <std::integral Number>
  void read_one(Number& value) {
    value = static_cast<Number>(integer());
  }
  template <model::Named Enum>
  void read_one(Enum& value) {
    value = model::named<Enum>(text());
  }
  template <typename Value>
  void read_one(std::optional<Value>& value) {
    skip_nulls(width<Value>()) ? value.reset() : read_one(value.emplace());
  }
  template <typename Row>
    requires is_struct<Row>
  void read_one(Row& row) {
    boost::pfr::for_each_field(row, [this](auto& field) { this->read_one(field); });
  }
  template <typename First, typename Second>
  void read_one(std::pair<First, Second>& pair) {
    read(pair.first, pair.second);
  }
  std::int64_t integer();
  std::string text();
  /// Moves past so many columns if the next is NULL.
  bool skip_nulls(int count);
  void check(int status) const;

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
  int parameter_ = 0;
  int column_ = 0;
};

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

  template <typename... Values>
  void change(std::string_view sql, const Values&... values) const {
    query(sql, values...).step();
  }

  /// It runs to its end, which is where the failure of an INSERT ... RETURNING to commit shows.
  template <typename Row, typename... Values>
  std::vector<Row> all(std::string_view sql, const Values&... values) const {
    std::vector<Row> rows;
    for (Statement statement = query(sql, values...); statement.step();) {
      statement.read(rows.emplace_back());
    }
    return rows;
  }

  template <typename Row, typename... Values>
  std::optional<Row> first(std::string_view sql, const Values&... values) const {
    std::vector<Row> rows = all<Row>(sql, values...);
    return rows.empty() ? std::nullopt : std::optional(std::move(rows.front()));
  }

  /// The first column of the first row, or 0.
  template <typename... Values>
  std::int64_t integer(std::string_view sql, const Values&... values) const {
    return first<std::int64_t>(sql, values...).value_or(0);
  }

 private:
  friend class Transaction;
  Statement prepare(std::string_view sql) const;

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
