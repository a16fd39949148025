culprit_tests(config culprit_config culprit_vm tomlplusplus::tomlplusplus)
