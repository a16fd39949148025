#include "support/digest.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <span>
#include <vector>

#include "vm/host/files.h"

namespace culprit::support {
namespace {

namespace fs = std::filesystem;

class Hasher {
 public:
  Hasher() { EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr); }

  void add(std::string_view bytes) { EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()); }

  std::string finish() {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> sum{};
    EVP_DigestFinal_ex(context_.get(), sum.data(), nullptr);
    return fmt::format("{:02x}", fmt::join(std::span(sum).first<16>(), ""));
  }

 private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free};
};

std::string digest_of_file(const fs::path& path) {
  const auto file = vm::Descriptor::open(path, O_RDONLY);
  Hasher hasher;
  std::vector<char> chunk(std::size_t{1} << 16U);
  while (const ssize_t count = ::read(file.number(), chunk.data(), chunk.size())) {
    if (count > 0) {
      hasher.add({chunk.data(), static_cast<std::size_t>(count)});
    } else if (errno != EINTR) {
      vm::throw_errno("read " + path.string());
    }
  }
  return hasher.finish();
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

}  // namespace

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
  if (!fs::is_directory(path)) {
    return digest_of_file(path);
  }
  model::Facts entries;
  for (const auto& entry : fs::recursive_directory_iterator(path)) {
    entries[entry.path().lexically_relative(path)] = describe_entry(entry);
  }
  return digest_of_facts(entries);
}

}  // namespace culprit::support
