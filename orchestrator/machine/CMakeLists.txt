culprit_library(machine PUBLIC culprit_config culprit_vm PRIVATE nlohmann_json::nlohmann_json spdlog::spdlog)
