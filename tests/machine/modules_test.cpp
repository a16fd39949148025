#include "vm/image/modules.h"

#include "machine_fixture.h"
#include "vm/host/process.h"

namespace culprit::machine {
namespace {

TEST(Modules, ComeAfterWhatTheyNeedThoughCompressedAndWithoutAnIndex) {
  const vm::TemporaryFolder folder;
  vm::Command copy = vm::shell(R"(mkdir -p modules/kernel && cd modules/kernel &&
      for name in ext4 jbd2 mbcache crc16 crc32c_generic e1000; do
        find "$FROM" -name "$name.ko*" -exec cp {} . ';'
      done
      [ ! -e jbd2.ko ] || gzip -1 jbd2.ko)");
  copy.folder = folder.path();
  copy.env["FROM"] = packaged_kernel() / "modules";
  ASSERT_TRUE(vm::run(copy).exit.ok());
  vm::index_modules(folder.path() / "modules", folder.path());

  std::vector<std::string> names;
  for (const auto& file :
       vm::modules_in_load_order(folder.path() / vm::indexed_modules, "absent ext4 jbd2")) {
    names.push_back(file.filename().string().substr(0, file.filename().string().find('.')));
  }
  EXPECT_THAT(names, ::testing::IsSupersetOf({"jbd2", "mbcache", "crc16"}));
  EXPECT_THAT(names, ::testing::Not(::testing::Contains("e1000")));
  EXPECT_EQ(names.back(), "ext4");
}

}  // namespace
}  // namespace culprit::machine
