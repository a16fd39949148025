culprit_tests(workloads culprit_machine)
target_sources(workloads_tests PRIVATE ../machine/machine_fixture.cpp)
target_compile_definitions(workloads_tests PRIVATE
  FETCH_KERNEL="${PROJECT_SOURCE_DIR}/tests/fetch-kernel" CULPRIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
