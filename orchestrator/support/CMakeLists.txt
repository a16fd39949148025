culprit_library(support PUBLIC culprit_model culprit_host fmt::fmt PRIVATE Boost::headers OpenSSL::Crypto PkgConfig::re2)
