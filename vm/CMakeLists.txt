culprit_library(vm PRIVATE Boost::headers LibArchive::LibArchive fmt::fmt Threads::Threads)
