culprit_library(state
  PUBLIC culprit_build culprit_db culprit_machine nlohmann_json::nlohmann_json spdlog::spdlog
  PRIVATE Boost::headers)
