pkg_check_modules(libelf REQUIRED IMPORTED_TARGET GLOBAL libelf)
culprit_library(vm/host PUBLIC PkgConfig::libelf PRIVATE Boost::headers PkgConfig::re2 fmt::fmt Threads::Threads)

# Since 1.86 a part of Boost.Process is compiled, with Boost's own kind of path.
if(Boost_VERSION VERSION_GREATER_EQUAL 1.86)
  find_package(Boost REQUIRED CONFIG COMPONENTS filesystem process)
  target_link_libraries(culprit_host PRIVATE Boost::filesystem Boost::process)
else()
  target_compile_definitions(culprit_host PRIVATE BOOST_PROCESS_USE_STD_FS)
endif()
