file(GLOB commands CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_command.cpp)
list(TRANSFORM commands REPLACE "(.*)_command.cpp" "COMMAND(\\1)")
list(JOIN commands "\n" commands)
file(GENERATE OUTPUT commands.inc CONTENT "${commands}\n")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(culprit ${sources})
culprit_export_headers(culprit cli PRIVATE)
target_include_directories(culprit PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(culprit PRIVATE CULPRIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(culprit PRIVATE
  culprit_report culprit_run culprit_options CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog)
set_target_properties(culprit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(demo/Demo.cmake OPTIONAL)

file(GLOB templates CONFIGURE_DEPENDS manual/culprit.*)
culprit_embed(culprit culprit::cli::manual_templates ${CMAKE_CURRENT_SOURCE_DIR}/manual ${templates})
