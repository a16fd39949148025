#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/commit.h"

namespace culprit::history {

/// A change laid over a commit.
struct Amendment {
  enum class Kind { CherryPick, Revert, Patch, Edit };
  Kind kind = Kind::Patch;
  model::CommitId commit;  ///< To pick or revert; a merge counts against its first parent.
  std::filesystem::path patch;
  /// An edit replaces each match of the regular expression `from` in `file`, if there is any,
  /// and if `unless` is empty or nowhere in it.
  std::string file;
  std::string from;
  std::string to;
  std::string unless;
};

struct TrackedFile {
  std::string path;     ///< Relative to the tree.
  std::string content;  ///< Git's hash of it, with amendments.
};

/// The commit cannot be laid out as asked: a patch conflicts, or a submodule's commit or a file in
/// LFS is lost.
class CheckoutConflict : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Whether these are its words for an amendment that conflicts.
bool tells_of_conflict(std::string_view reason);

/// How the warning about one begins.
inline constexpr auto left_out_submodule = "the submodule";

/// A private working tree that borrows the objects of a repository, and never writes to it. Moving
/// touches only the files that differ, patches included, so that make rebuilds no more than it
/// must. It heals after a kill at any moment. For one process at a time.
class Checkout {
 public:
  enum class Leftovers { Keep, Remove };

  /// Submodules that `repository` does not hold are fetched into `mirrors`.
  Checkout(std::filesystem::path repository, std::filesystem::path tree,
           std::filesystem::path mirrors);

  /// Afterwards HEAD is `commit`, and the files are its own with `amendments` applied in order. One
  /// that the commit already has is passed over. Returns a warning for each patch that did not
  /// apply as written, and for each submodule that is left out. Throws CheckoutConflict or
  /// model::HostError.
  std::vector<std::string> move_to(const model::CommitId& commit, Leftovers leftovers,
                                   const std::vector<Amendment>& amendments = {}) const;

  /// Sorted by path.
  std::vector<TrackedFile> files() const;

 private:
  std::vector<std::string> lay_out(const model::CommitId& commit, Leftovers leftovers,
                                   const std::vector<Amendment>& amendments) const;
  void link_to_repository() const;
  void write_files(const std::string& tree_id) const;
  /// Returns a warning for each that is left out.
  std::vector<std::string> move_submodules(const std::string& tree_id, Leftovers leftovers) const;

  std::filesystem::path repository_;
  std::filesystem::path tree_;
  std::filesystem::path mirrors_;
};

}  // namespace culprit::history
