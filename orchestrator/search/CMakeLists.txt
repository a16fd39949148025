culprit_library(search PUBLIC culprit_model PRIVATE Boost::headers)
