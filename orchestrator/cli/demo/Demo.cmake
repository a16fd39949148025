file(GLOB demo_files CONFIGURE_DEPENDS demo/files/* demo/slowdowns/*.c)
culprit_embed(culprit culprit::cli::demo::embedded_files ${CMAKE_CURRENT_LIST_DIR} ${demo_files})
target_link_libraries(culprit PRIVATE LibArchive::LibArchive)
