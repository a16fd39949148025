add_subdirectory(host)
add_subdirectory(spec)

pkg_check_modules(blkid REQUIRED IMPORTED_TARGET blkid)
pkg_check_modules(kmod REQUIRED IMPORTED_TARGET libkmod)
culprit_library(vm PUBLIC culprit_host culprit_model culprit_spec
  PRIVATE Boost::headers LibArchive::LibArchive PkgConfig::blkid PkgConfig::kmod PkgConfig::re2
          fmt::fmt Threads::Threads nlohmann_json::nlohmann_json)

# Small programs that culprit carries inside itself. Two run on machines with any libc, or none.
foreach(helper timer reaper download-server)
  add_executable(${helper} helpers/${helper}.c)
  target_compile_options(${helper} PRIVATE -O2 -Wall -Wextra $<$<BOOL:${CULPRIT_WERROR}>:-Werror>)
  target_link_options(${helper} PRIVATE -s)
  add_dependencies(culprit_vm ${helper})
  list(APPEND helpers ${CMAKE_CURRENT_BINARY_DIR}/${helper})
endforeach()
target_link_options(timer PRIVATE -static)
target_link_options(reaper PRIVATE -static)

# The plugin for QEMU that counts instructions.
add_library(count-plugin MODULE plugin/plugin.c plugin/stacks.c plugin/table.c plugin/x86.c)
set_target_properties(count-plugin PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
target_compile_definitions(count-plugin PRIVATE _GNU_SOURCE)
target_compile_options(count-plugin PRIVATE -O2 -Wall -Wextra $<$<BOOL:${CULPRIT_WERROR}>:-Werror>)
target_link_options(count-plugin PRIVATE -s)
add_dependencies(culprit_vm count-plugin)
list(APPEND helpers ${CMAKE_CURRENT_BINARY_DIR}/count-plugin.so)
culprit_embed(culprit_vm culprit::vm::helper_programs ${CMAKE_CURRENT_BINARY_DIR} ${helpers})

file(GLOB sources CONFIGURE_DEPENDS guest/*.sh helpers/*.c plugin/*.c)
culprit_embed(culprit_vm culprit::vm::guest_sources ${CMAKE_CURRENT_SOURCE_DIR} ${sources})
