culprit_tests(process culprit_host)
