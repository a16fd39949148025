# The simulated histories, which tests/search uses too.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(culprit_bench STATIC ${sources})
culprit_export_headers(culprit_bench bench PUBLIC)
target_link_libraries(culprit_bench PUBLIC culprit_search fmt::fmt PRIVATE culprit_options)
