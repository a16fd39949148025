# The simulated histories, which tests/search uses too.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(culprit_bench STATIC ${sources})
culprit_export_headers(culprit_bench bench PUBLIC)
target_link_libraries(culprit_bench PUBLIC culprit_search fmt::fmt PRIVATE Boost::headers culprit_options)

# Every variable of the planner's two headers of constants, for constants.cpp.
file(GLOB headers ${PROJECT_SOURCE_DIR}/orchestrator/search/*tuning.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
foreach(header IN LISTS headers)
  file(READ ${header} text)
  string(REGEX MATCHALL "inline (double|int|std::size_t) [a-z_]+" found "${text}")
  list(TRANSFORM found REPLACE ".* (.+)" "{\"\\1\", &\\1},\n")
  string(APPEND constants ${found})
endforeach()
file(GENERATE OUTPUT constants.inc CONTENT "${constants}")
target_include_directories(culprit_bench PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_executable(search_bench main.cpp)
target_link_libraries(search_bench PRIVATE culprit_bench CLI11::CLI11 culprit_options)
set_target_properties(search_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
