culprit_library(history PUBLIC culprit_support PRIVATE Boost::headers PkgConfig::libgit2 PkgConfig::re2)
