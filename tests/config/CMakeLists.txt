culprit_tests(config culprit_config culprit_host tomlplusplus::tomlplusplus)
