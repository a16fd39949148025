culprit_tests(proof culprit_proof)
target_compile_definitions(proof_tests PRIVATE FETCH_KERNEL="${PROJECT_SOURCE_DIR}/tests/fetch-kernel")
