culprit_library(vm/host PRIVATE Boost::headers fmt::fmt Threads::Threads)
