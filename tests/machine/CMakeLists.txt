culprit_tests(machine culprit_run nlohmann_json::nlohmann_json)
target_compile_definitions(machine_tests PRIVATE FETCH_KERNEL="${PROJECT_SOURCE_DIR}/tests/fetch-kernel")
