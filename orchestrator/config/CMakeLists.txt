culprit_library(config
  PUBLIC culprit_spec culprit_support culprit_workloads
  PRIVATE Boost::headers fmt::fmt PkgConfig::re2 tomlplusplus::tomlplusplus)
