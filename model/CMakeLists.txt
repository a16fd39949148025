culprit_library(model)
