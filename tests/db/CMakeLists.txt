culprit_tests(db culprit_db)
