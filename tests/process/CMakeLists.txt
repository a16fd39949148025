culprit_tests(process culprit_vm)
