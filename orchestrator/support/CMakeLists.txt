culprit_library(support PUBLIC culprit_model culprit_vm fmt::fmt PRIVATE Boost::headers OpenSSL::Crypto)
