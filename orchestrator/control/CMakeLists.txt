culprit_library(control PUBLIC culprit_probe)
