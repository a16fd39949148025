#include "support/digest.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <ctime>
#include <iterator>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "model/mapped.h"
#include "vm/host/files.h"

namespace culprit::support {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t digest_size = 16;

class Hasher {
 public:
  Hasher() { EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr); }

  void add(std::string_view bytes) { EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()); }

  std::string finish() {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> sum{};
    EVP_DigestFinal_ex(context_.get(), sum.data(), nullptr);
    return fmt::format("{:02x}", fmt::join(std::span(sum).first<digest_size>(), ""));
  }

 private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free};
};

std::string digest_of_contents(const vm::Descriptor& file) {
  Hasher hasher;
  std::vector<char> chunk(std::size_t{1} << 16U);
  while (const ssize_t count = ::read(file.number(), chunk.data(), chunk.size())) {
    if (count > 0) {
      hasher.add({chunk.data(), static_cast<std::size_t>(count)});
    } else if (errno != EINTR) {
      file.throw_errno("read");
    }
  }
  return hasher.finish();
}

/// Keys are checked after every probe, so a file is read again only if it may have changed.
std::string digest_of_file(const fs::path& path) {
  // A later change within the same tick of the file system's clock would leave its time as it is.
  constexpr std::time_t longest_tick = 2;
  static thread_local std::map<std::string, std::string> known;
  const auto file = vm::Descriptor::open(path, O_RDONLY);
  struct stat status{};
  if (::fstat(file.number(), &status) != 0 || status.st_size == 0 ||
      status.st_ctime + longest_tick >= std::time(nullptr)) {
    return digest_of_contents(file);
  }
  std::string& digest = known[fmt::format("{} {} {} {}.{}", status.st_dev, status.st_ino,
                                          status.st_size, status.st_ctime, status.st_ctim.tv_nsec)];
  if (digest.empty()) {
    digest = digest_of_contents(file);
  }
  return digest;
}

std::string describe_entry(const fs::directory_entry& entry) {
  if (entry.is_symlink()) {
    return "link " + fs::read_symlink(entry).string();
  }
  if (!entry.is_regular_file()) {
    return entry.is_directory() ? "folder" : "special";
  }
  const bool runs = (entry.status().permissions() & fs::perms::owner_exec) != fs::perms::none;
  return (runs ? "program " : "file ") + digest_of_file(entry);
}

model::Facts entries_of(const fs::path& folder) {
  model::Facts entries;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    entries[entry.path().lexically_relative(folder)] = describe_entry(entry);
  }
  return entries;
}

std::string digest_beyond(const fs::path& path, std::vector<fs::path>& visited) {
  if (!fs::is_directory(path)) {
    return digest_of_file(path);
  }
  visited.push_back(fs::canonical(path));
  model::Facts entries = entries_of(path);
  for (auto& [name, description] : entries) {
    std::error_code dangles;
    const fs::path target =
        description.starts_with("link ") ? fs::canonical(path / name, dangles) : "";
    const bool is_data = fs::is_regular_file(target) || fs::is_directory(target);
    if (is_data && !vm::belongs_to_system(target) &&
        std::ranges::none_of(
            visited, [&](const fs::path& folder) { return vm::is_within(target, folder); })) {
      description += ' ' + digest_beyond(target, visited);
    }
  }
  return digest_of_facts(entries);
}

}  // namespace

bool is_digest(std::string_view text) {
  return text.size() == 2 * digest_size &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string digest_of_bytes(std::string_view bytes) {
  Hasher hasher;
  hasher.add(bytes);
  return hasher.finish();
}

std::string digest_of_facts(const model::Facts& facts) {
  Hasher hasher;
  for (const auto& [name, value] : facts) {
    hasher.add(fmt::format("{}:{}{}:{}", name.size(), name, value.size(), value));
  }
  return hasher.finish();
}

std::string digest_of_path(const fs::path& path) {
  return fs::is_directory(path) ? digest_of_facts(entries_of(path)) : digest_of_file(path);
}

std::string digest_through_links(const fs::path& path) {
  std::vector<fs::path> visited;
  return digest_beyond(path, visited);
}

std::vector<std::string> differing_files(const fs::path& one, const fs::path& other) {
  model::Facts differing;
  std::ranges::set_symmetric_difference(entries_of(one), entries_of(other),
                                        std::inserter(differing, differing.end()));
  return mapped(differing | std::views::keys);
}

}  // namespace culprit::support
