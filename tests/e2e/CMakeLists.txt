culprit_tests(e2e culprit_db culprit_support nlohmann_json::nlohmann_json)
culprit_export_headers(e2e_tests e2e PRIVATE)
add_dependencies(e2e_tests culprit)
target_compile_definitions(e2e_tests PRIVATE
  CULPRIT_PROGRAM="$<TARGET_FILE:culprit>" CULPRIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
