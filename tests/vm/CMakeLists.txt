culprit_tests(vm culprit_vm)
