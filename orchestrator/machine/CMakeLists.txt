pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
culprit_library(machine PUBLIC culprit_config culprit_vm PRIVATE Boost::headers PkgConfig::libelf)
