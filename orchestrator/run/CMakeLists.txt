culprit_library(run
  PUBLIC culprit_build culprit_db culprit_search
  PRIVATE nlohmann_json::nlohmann_json spdlog::spdlog)
