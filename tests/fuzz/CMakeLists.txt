culprit_tests(fuzz culprit_proof)
target_compile_definitions(fuzz_tests PRIVATE FUZZ_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")

option(CULPRIT_FUZZ "Build the libFuzzer program; needs Clang. See tests/fuzz/run" OFF)
if(NOT CULPRIT_FUZZ)
  return()
endif()

# Only the parsers are compiled, one unit for each group. The linker drops the functions beside them
# that would need the rest of culprit.
add_executable(fuzzer)
set_target_properties(fuzzer PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
function(fuzzer_sources folder)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/${folder}/)
  list(TRANSFORM ARGN APPEND .cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  string(MAKE_C_IDENTIFIER ${folder} group)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  target_sources(fuzzer PRIVATE ${sources})
endfunction()
fuzzer_sources(tests/fuzz entry_point *targets)
fuzzer_sources(workloads *)
fuzzer_sources(orchestrator/config *)
fuzzer_sources(orchestrator support/text history/dates history/forge history/globs
               build/cures build/diagnosis build/kconfig build/linux/records
               machine/profile machine/host/perf machine/qemu/symbols)
fuzzer_sources(vm host/files host/process host/text spec/* image/archives qemu/login qemu/sampler
               session/bundle session/channel session/console session/session session/stage)

file(GLOB_RECURSE presets ${PROJECT_SOURCE_DIR}/workloads/presets/*)
culprit_embed(fuzzer culprit::workloads::embedded_presets ${PROJECT_SOURCE_DIR}/workloads/presets
              ${presets})

set(instrumented -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
target_include_directories(fuzzer PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/orchestrator)
target_compile_options(fuzzer PRIVATE ${instrumented} -O1 -gline-tables-only -ffunction-sections -fdata-sections)
target_link_options(fuzzer PRIVATE ${instrumented} -Wl,--gc-sections,-z,start-stop-gc)
target_compile_definitions(fuzzer PRIVATE BOOST_PROCESS_USE_STD_FS)
target_link_libraries(fuzzer PRIVATE Boost::headers fmt::fmt LibArchive::LibArchive
                      nlohmann_json::nlohmann_json PkgConfig::re2 tomlplusplus::tomlplusplus)
