culprit_library(compare PUBLIC culprit_bisect)
