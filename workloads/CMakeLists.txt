culprit_library(workloads PRIVATE Boost::headers PkgConfig::re2 nlohmann_json::nlohmann_json fmt::fmt)

file(GLOB_RECURSE preset_files CONFIGURE_DEPENDS presets/*)
culprit_embed(culprit_workloads culprit::workloads::embedded_presets
              ${CMAKE_CURRENT_SOURCE_DIR}/presets ${preset_files})
