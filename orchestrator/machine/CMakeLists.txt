culprit_library(machine PUBLIC culprit_config culprit_vm
                PRIVATE Boost::headers PkgConfig::re2 spdlog::spdlog)
