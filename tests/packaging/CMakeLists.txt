find_program(SHLIBDEPS dpkg-shlibdeps)
if(SHLIBDEPS AND NOT CULPRIT_SANITIZE)
  add_test(NAME packaging.deb
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-deb ${CMAKE_CPACK_COMMAND} ${PROJECT_BINARY_DIR})
  set_tests_properties(packaging.deb PROPERTIES TIMEOUT 600)
endif()
