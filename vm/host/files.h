#pragma once

#include <filesystem>
#include <string>
#include <string_view>

// Host files. Unlike the standard streams, all of these throw std::system_error on any failure, so
// that a full disk is never mistaken for an empty file.
namespace culprit::vm {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  /// open(2), always close-on-exec.
  static Descriptor open(const std::filesystem::path& path, int flags, unsigned mode = 0666);

  int number() const { return number_; }
  void write(std::string_view bytes) const;
  /// Throws std::system_error for errno, saying "cannot ACTION FILE".
  [[noreturn]] void throw_errno(const std::string& action) const;

 private:
  int number_ = -1;
};

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;

  /// Both ends are close-on-exec.
  static Pipe open();
};

/// Throws std::system_error for errno, saying "cannot ACTION".
[[noreturn]] void throw_errno(const std::string& action);

/// At most the first `limit` bytes.
std::string read_file(const std::filesystem::path& path, std::size_t limit = std::string::npos);

/// Empty if there is no such file.
std::string read_if_present(const std::filesystem::path& path);

/// Creates missing folders.
void write_file(const std::filesystem::path& path, std::string_view bytes, unsigned mode = 0666);

/// After a crash the file is either whole or as it was: written aside, synced, then renamed.
void publish_file(const std::filesystem::path& path, std::string_view bytes);

/// Like remove_all, also where a build left folders without write permission.
void remove_tree(const std::filesystem::path& path);

/// Whether `path`, as written, is `folder` or below it.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

/// Whether it is the distribution's or the kernel's, and so no place for a user's own files.
bool belongs_to_system(const std::filesystem::path& path);

/// A new private folder that is removed with all its contents.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(
      const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace culprit::vm
