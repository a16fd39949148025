culprit_library(report PUBLIC culprit_support PRIVATE nlohmann_json::nlohmann_json PkgConfig::re2)

file(GLOB page CONFIGURE_DEPENDS page/*.css page/*.html page/*.js)
culprit_embed(culprit_report culprit::report::page_files ${CMAKE_CURRENT_SOURCE_DIR}/page ${page})
