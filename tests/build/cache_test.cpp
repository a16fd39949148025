#include <chrono>

#include "fixture.h"

namespace culprit::build {
namespace {

class Cache : public BuildTest {
 protected:
  /// An artifact of about 100 kB that was last used `hours` ago.
  std::string add(char filling, int hours = 0) const {
    vm::write_file(at("new/kernel"), std::string(100'000, filling));
    std::string digest = cache.add(at("new"));
    std::filesystem::last_write_time(
        *cache.find(digest),
        std::filesystem::file_time_type::clock::now() - std::chrono::hours(hours));
    return digest;
  }

  std::string name_given_to(const std::string& bytes) const {
    vm::write_file(at("ready"), bytes);
    const auto stored = cache.find(cache.add_ready_made(at("ready")));
    EXPECT_TRUE(std::filesystem::exists(at("ready")));
    return std::filesystem::directory_iterator(*stored)->path().filename();
  }

  ArtifactCache cache{request.cache};
};

TEST_F(Cache, NamesByContents) {
  EXPECT_EQ(add('a'), add('a'));
  EXPECT_NE(add('a'), add('b'));
  EXPECT_FALSE(std::filesystem::exists(at("new")));
  EXPECT_FALSE(cache.find("0123"));
  EXPECT_FALSE(cache.find(".."));
  EXPECT_FALSE(cache.find(""));
}

TEST_F(Cache, TrimsTheLeastRecentlyUsedThatIsNotKept) {
  const std::string kept = add('a', 4);
  const std::string used = add('b', 3);
  const std::string stale = add('c', 2);
  const std::string fresh = add('d', 1);
  cache.find(used);
  const ArtifactCache::Trimmed trimmed = cache.trim(350'000, {kept});
  EXPECT_EQ(trimmed.removed, 1);
  EXPECT_NEAR(trimmed.bytes_left, 300'000, 30'000);
  EXPECT_FALSE(cache.find(stale));
  EXPECT_TRUE(cache.find(kept) && cache.find(used) && cache.find(fresh));
}

TEST_F(Cache, TellsAReadyMadeKernelFromADisk) {
  const std::string boot_sector = std::string(510, '\0') + "\x55\xaa";
  EXPECT_EQ(name_given_to(boot_sector + "..HdrS"), "kernel");
  EXPECT_EQ(name_given_to("\177ELF"), "kernel");
  EXPECT_EQ(name_given_to(boot_sector + "EFI PART"), "disk.img");
  EXPECT_EQ(name_given_to("QFI\xfb"), "disk.img");
  EXPECT_THROW(name_given_to(""), model::InputError);
}

TEST_F(Cache, CopiesWhatAReadyMadeFolderLinksTo) {
  vm::write_file(at("boot/vmlinuz"), "bytes");
  std::filesystem::create_directory(at("given"));
  std::filesystem::create_symlink(at("boot/vmlinuz"), at("given/kernel"));
  const std::string digest = cache.add_ready_made(at("given"));
  vm::remove_tree(at("boot"));
  EXPECT_EQ(vm::read_file(*cache.find(digest) / "kernel"), "bytes");
}

TEST_F(Cache, ComparesConfigs) {
  vm::write_file(at("a/config"),
                 "# CONFIG_A is not set\nCONFIG_B=m\nCONFIG_C=1\n# CONFIG_D is not set");
  EXPECT_TRUE(config_changes(at("a"), at("b")).empty());
  vm::write_file(at("b/config"), "CONFIG_A=y\nCONFIG_C=1\nCONFIG_E=\"x # y\"\n");
  EXPECT_THAT(
      config_changes(at("a"), at("b")),
      ElementsAre("CONFIG_A: n -> y", "CONFIG_B: m -> absent", "CONFIG_E: absent -> \"x # y\""));
}

}  // namespace
}  // namespace culprit::build
