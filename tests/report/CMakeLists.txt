culprit_tests(report culprit_report nlohmann_json::nlohmann_json Boost::headers)

add_executable(write_samples browser/write_samples.cpp samples.cpp)
target_link_libraries(write_samples PRIVATE culprit_report culprit_host culprit_options)
target_compile_options(write_samples PRIVATE -O0)

# Needs Node.js, Chromium and `npm ci --prefix tests/report/browser`.
find_program(NODE node)
if(NODE AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/browser/node_modules/playwright-core)
  add_test(NAME report.browser
           COMMAND ${NODE} ${CMAKE_CURRENT_SOURCE_DIR}/browser/page.test.js
                   $<TARGET_FILE:write_samples> ${CMAKE_CURRENT_BINARY_DIR}/samples)
  set_tests_properties(report.browser PROPERTIES TIMEOUT 600)
else()
  add_test(NAME report.browser
           COMMAND ${CMAKE_COMMAND} -E echo "skipped: run npm ci --prefix tests/report/browser")
  set_tests_properties(report.browser PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endif()
