culprit_tests(proof culprit_proof)
