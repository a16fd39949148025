culprit_tests(search culprit_search culprit_bench culprit_history PkgConfig::libgit2)
