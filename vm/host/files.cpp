#include "vm/host/files.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

namespace culprit::vm {

namespace fs = std::filesystem;

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) {
    ::close(number_);
  }
}

Descriptor Descriptor::open(const fs::path& path, int flags, unsigned mode) {
  const int number = ::open(path.c_str(), flags | O_CLOEXEC, mode);
  if (number < 0) {
    vm::throw_errno("open " + path.string());
  }
  return Descriptor(number);
}

void Descriptor::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(number_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      throw_errno("write");
    }
  }
}

void Descriptor::throw_errno(const std::string& action) const {
  const int cause = errno;
  std::error_code ignored;
  const fs::path name = fs::read_symlink("/proc/self/fd/" + std::to_string(number_), ignored);
  throw std::system_error(cause, std::generic_category(), "cannot " + action + " " + name.string());
}

Pipe Pipe::open() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw_errno("make a pipe");
  }
  return {.read_end = Descriptor(ends[0]), .write_end = Descriptor(ends[1])};
}

void throw_errno(const std::string& action) {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot " + action);
}

std::string read_file(const fs::path& path, std::size_t limit) {
  const Descriptor file = Descriptor::open(path, O_RDONLY);
  std::string bytes;
  std::array<char, 65536> chunk;
  while (bytes.size() < limit) {
    const ssize_t count =
        ::read(file.number(), chunk.data(), std::min(chunk.size(), limit - bytes.size()));
    if (count == 0) {
      break;
    }
    if (count > 0) {
      bytes.append(chunk.data(), static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      throw_errno("read " + path.string());
    }
  }
  return bytes;
}

std::string read_if_present(const fs::path& path) {
  return fs::exists(path) ? read_file(path) : "";
}

void write_file(const fs::path& path, std::string_view bytes, unsigned mode) {
  fs::create_directories(fs::absolute(path).parent_path());
  Descriptor::open(path, O_WRONLY | O_CREAT | O_TRUNC, mode).write(bytes);
}

void publish_file(const fs::path& path, std::string_view bytes) {
  const fs::path aside = path.string() + ".part" + std::to_string(::getpid());
  try {
    write_file(aside, bytes);
    if (::fsync(Descriptor::open(aside, O_WRONLY).number()) != 0) {
      throw_errno("write " + path.string());
    }
    fs::rename(aside, path);
  } catch (const std::system_error&) {
    std::error_code ignored;
    fs::remove(aside, ignored);
    throw;
  }
}

void remove_tree(const fs::path& path) {
  std::error_code problem;
  fs::remove_all(path, problem);
  if (!problem) {
    return;
  }
  fs::permissions(path, fs::perms::owner_all, fs::perm_options::add);
  for (const auto& entry : fs::recursive_directory_iterator(path)) {
    if (entry.is_directory() && !entry.is_symlink()) {
      fs::permissions(entry, fs::perms::owner_all, fs::perm_options::add);
    }
  }
  fs::remove_all(path);
}

bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder) {
  const std::filesystem::path relative = path.lexically_normal().lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

bool belongs_to_system(const std::filesystem::path& path) {
  static const RE2 system(R"(/(?:s?bin|lib\w*|etc|usr|dev|proc|sys|run)/.*|/[^/]*)", RE2::Latin1);
  static const RE2 users(R"(/(?:usr/local|usr/src|dev/shm|run/user|run/media)/.*)", RE2::Latin1);
  return RE2::FullMatch(path.string(), system) && !RE2::FullMatch(path.string(), users);
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  fs::create_directories(parent);
  std::string name = fs::absolute(parent) / "culprit-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) {
    throw_errno("make a folder in " + parent.string());
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace culprit::vm
