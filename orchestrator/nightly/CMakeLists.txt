culprit_library(nightly PUBLIC culprit_bisect)
