culprit_library(testing PUBLIC culprit_host fmt::fmt GTest::gmock ${RAPIDCHECK})
