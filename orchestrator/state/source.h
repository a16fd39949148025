#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "config/settings.h"
#include "history/repository.h"
#include "model/errors.h"
#include "state/folders.h"

namespace culprit::state {

/// Where commits are read from. It is opened when first needed, and copies share it.
class Source {
 public:
  /// The user's repository; or a mirror of it, if it is a URL or if workers may not see it.
  static Source configured(const config::Settings& settings, const Folders& folders);
  /// Likewise, but a mirror is first brought up to date.
  static Source fetched(const config::Settings& settings, const Folders& folders);
  /// It keeps every commit that was ever fetched, as `nightly` needs.
  static Source mirror(const Folders& folders);
  static Source unmerged(const Folders& folders);

  const history::Repository& repository() const;

  /// What `read` makes of this repository or, if that lacks a commit, of the mirror.
  template <typename Read>
  auto read_or_mirror(const Folders& folders, Read read) const {
    try {
      return read(repository());
    } catch (const model::InputError&) {
      if (!std::filesystem::exists(folders.mirror())) {
        throw;
      }
      return read(mirror(folders).repository());
    }
  }

 private:
  explicit Source(std::function<history::Repository()> open) : open_(std::move(open)) {}

  std::function<history::Repository()> open_;
  std::shared_ptr<std::optional<history::Repository>> opened_ =
      std::make_shared<std::optional<history::Repository>>();
};

}  // namespace culprit::state
