culprit_tests(report culprit_report nlohmann_json::nlohmann_json)

add_executable(write_samples browser/write_samples.cpp samples.cpp)
target_link_libraries(write_samples PRIVATE culprit_report culprit_vm culprit_options)
target_compile_options(write_samples PRIVATE -O0)
