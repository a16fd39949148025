culprit_library(history PUBLIC culprit_support PRIVATE PkgConfig::libgit2)
