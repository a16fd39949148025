culprit_tests(narrow culprit_narrow)
