culprit_library(confirm PUBLIC culprit_search)
