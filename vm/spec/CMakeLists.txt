culprit_library(vm/spec PRIVATE fmt::fmt)
