culprit_library(testing PUBLIC culprit_vm fmt::fmt GTest::gmock ${RAPIDCHECK})
