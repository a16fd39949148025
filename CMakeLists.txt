cmake_minimum_required(VERSION 3.22)
project(culprit VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Finds the commits that made an operating system slower")

option(CULPRIT_TESTS "Build the tests and benchmarks" ON)
option(CULPRIT_WERROR "Treat compiler warnings as errors" OFF)
option(CULPRIT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
# Most of the compile time goes into library headers, which a unity build reads once per library.
option(CMAKE_UNITY_BUILD "Compile each library as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(Boost 1.81 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PkgConfig REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(libgit2 REQUIRED IMPORTED_TARGET libgit2>=1.5)
pkg_check_modules(sqlite3 REQUIRED IMPORTED_TARGET sqlite3>=3.38)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

include(Targets.cmake)

add_subdirectory(model)
add_subdirectory(db)
add_subdirectory(vm)
add_subdirectory(workloads)
add_subdirectory(orchestrator)

if(CULPRIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(Packaging.cmake)
