culprit_tests(compare culprit_search)
