culprit_library(build PUBLIC culprit_config culprit_history
                PRIVATE Boost::headers PkgConfig::re2)
