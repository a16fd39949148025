culprit_library(proof PUBLIC culprit_bisect)
