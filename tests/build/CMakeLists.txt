culprit_tests(build culprit_build)
target_compile_definitions(build_tests PRIVATE STAND_INS="${CMAKE_CURRENT_SOURCE_DIR}/stand_ins")
