pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
culprit_library(build PUBLIC culprit_config culprit_history
                PRIVATE Boost::headers PkgConfig::libelf PkgConfig::re2)
