culprit_library(report PUBLIC culprit_support PRIVATE nlohmann_json::nlohmann_json)
