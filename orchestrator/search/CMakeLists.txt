find_package(Eigen3 REQUIRED NO_MODULE)
culprit_library(search PUBLIC culprit_model PRIVATE Boost::headers Eigen3::Eigen)
