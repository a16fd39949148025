file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(culprit ${sources})
culprit_export_headers(culprit cli PRIVATE)
target_compile_definitions(culprit PRIVATE CULPRIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(culprit PRIVATE
  culprit_narrow culprit_nightly culprit_report culprit_options
  CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog)
set_target_properties(culprit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(demo/Demo.cmake)

file(GLOB templates CONFIGURE_DEPENDS manual/culprit.*)
culprit_embed(culprit culprit::cli::manual_templates ${CMAKE_CURRENT_SOURCE_DIR}/manual ${templates})
