# The simulated histories, which tests/search uses too.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(culprit_bench STATIC ${sources})
culprit_export_headers(culprit_bench bench PUBLIC)
target_link_libraries(culprit_bench PUBLIC culprit_search fmt::fmt PRIVATE Boost::headers culprit_options)

add_executable(search_bench main.cpp)
target_link_libraries(search_bench PRIVATE culprit_bench CLI11::CLI11 culprit_options)
set_target_properties(search_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
