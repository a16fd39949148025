culprit_tests(proof culprit_run)
target_compile_definitions(proof_tests PRIVATE FETCH_KERNEL="${PROJECT_SOURCE_DIR}/tests/fetch-kernel")
