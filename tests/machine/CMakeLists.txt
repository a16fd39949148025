culprit_tests(machine culprit_machine nlohmann_json::nlohmann_json)
target_compile_definitions(machine_tests PRIVATE FETCH_KERNEL="${PROJECT_SOURCE_DIR}/tests/fetch-kernel"
  TINY_GUEST="${CMAKE_CURRENT_SOURCE_DIR}/tiny_guest.S")
