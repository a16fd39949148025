culprit_library(probe PUBLIC culprit_state)
