# How every library, embedded file and test of the project is declared.

# Warnings and sanitizers, for culprit's own code. Programs that run in guests do not link this.
add_library(culprit_options INTERFACE)
target_compile_options(culprit_options INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
  $<$<BOOL:${CULPRIT_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports overlapping copies inside std::string that cannot happen (GCC bug 105329).
  target_compile_options(culprit_options INTERFACE -Wno-restrict)
endif()
if(CULPRIT_SANITIZE)
  target_compile_options(culprit_options INTERFACE
    -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(culprit_options INTERFACE -fsanitize=address,undefined)
endif()

# Lets TARGET and its users write #include "NAME/header.h" for this folder's headers and no others.
function(culprit_export_headers target name scope)
  set(root ${PROJECT_BINARY_DIR}/include/${target})
  cmake_path(GET name PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${name} SYMBOLIC)
  target_include_directories(${target} ${scope} ${root})
endfunction()

# culprit_library([PARENT/]NAME [PUBLIC libraries...] [PRIVATE libraries...])
# Makes culprit_NAME from every .cpp file below this folder, but for those of libraries inside it.
function(culprit_library path)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
  cmake_path(GET path FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  get_directory_property(inner SUBDIRECTORIES)
  foreach(folder IN LISTS inner)
    file(GLOB_RECURSE theirs ${folder}/*.cpp)
    list(REMOVE_ITEM sources ${theirs})
  endforeach()
  add_library(culprit_${name} STATIC ${sources})
  culprit_export_headers(culprit_${name} ${path} PUBLIC)
  target_link_libraries(culprit_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE} culprit_options)
endfunction()

# culprit_embed(TARGET FUNCTION BASE files...)
# Compiles files into TARGET, so that an installed culprit has nothing to look for. Defines
#   const std::map<std::string_view, std::string_view>& FUNCTION();
# from each file's path below BASE to its bytes. FUNCTION is qualified by its namespace.
function(culprit_embed target function base)
  string(REGEX MATCH "^(.*)::([^:]+)$" _ ${function})
  set(namespace ${CMAKE_MATCH_1})
  set(name ${CMAKE_MATCH_2})
  foreach(file IN LISTS ARGN)
    file(RELATIVE_PATH key ${base} ${file})
    string(MAKE_C_IDENTIFIER "${function}_${key}" symbol)
    string(APPEND data
      "asm(R\"asm(.pushsection .rodata\n${symbol}: .incbin \"${file}\"\n${symbol}_end:\n.popsection)asm\");\n"
      "extern \"C\" const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND entries "  {\"${key}\", {${symbol}, ${symbol}_end}},\n")
  endforeach()
  set(table "const std::map<std::string_view, std::string_view>")
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${name}.cpp)
  file(GENERATE OUTPUT ${source} CONTENT
    "#include <map>\n#include <string_view>\n${data}namespace ${namespace} {\n${table}& ${name}() {\n\
static ${table} files{\n${entries}};\nreturn files;\n}\n}\n")
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${ARGN}" SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${source})
endfunction()

# culprit_tests(NAME libraries...)
# Makes the GoogleTest program NAME_tests from every .cpp file in this folder.
function(culprit_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE ${ARGN} culprit_testing culprit_options GTest::gmock_main)
  # Optimising test code costs minutes and speeds up nothing that matters.
  target_compile_options(${name}_tests PRIVATE -O0)
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)
endfunction()
