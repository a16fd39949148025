culprit_library(db PUBLIC culprit_model Boost::headers PRIVATE PkgConfig::sqlite3 fmt::fmt)

file(GLOB migrations CONFIGURE_DEPENDS migrations/*.sql)
culprit_embed(culprit_db culprit::db::migration_files ${CMAKE_CURRENT_SOURCE_DIR}/migrations ${migrations})
