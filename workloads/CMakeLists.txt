culprit_library(workloads PRIVATE PkgConfig::re2 nlohmann_json::nlohmann_json fmt::fmt)
