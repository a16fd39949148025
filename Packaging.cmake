# `cmake --install build`, and a .deb from `cpack --config build/CPackConfig.cmake`.
# Presets and guest programs are compiled in, so the program works wherever it is put.

include(GNUInstallDirs)

set(manual ${PROJECT_BINARY_DIR}/manual)
file(MAKE_DIRECTORY ${manual})
add_custom_command(
  OUTPUT ${manual}/culprit.1.gz ${manual}/culprit ${manual}/_culprit
  COMMAND culprit manual > culprit.1
  COMMAND gzip -9nf culprit.1
  COMMAND culprit completion bash > culprit
  COMMAND culprit completion zsh > _culprit
  WORKING_DIRECTORY ${manual}
  DEPENDS $<TARGET_FILE:culprit>
  COMMENT "Writing the man page and the shells' completion")
add_custom_target(culprit_manual ALL DEPENDS ${manual}/culprit.1.gz)

# Debian's zsh looks in site-functions below /usr/local, and in vendor-completions below /usr.
install(CODE "
  set(folder site-functions)
  if(CMAKE_INSTALL_PREFIX MATCHES \"/usr/?$\" AND EXISTS /etc/debian_version)
    set(folder vendor-completions)
  endif()
  file(INSTALL \"${manual}/_culprit\"
       DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_DATADIR}/zsh/\${folder}\")")
install(FILES ${manual}/culprit DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${manual}/culprit.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(TARGETS culprit)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The culprit project" CACHE STRING "The maintainer that the .deb names")
set(CPACK_PACKAGE_DESCRIPTION
  "Given a git range, culprit builds revisions, boots them in QEMU, runs a fixed
workload, and attributes each step in its speed, up or down, to a commit.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Enough to build a small Linux kernel and boot it; the demo also takes what is recommended.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "bc, bison, busybox-static, flex, gcc, git, kmod, libc6-dev, libelf-dev, lz4, make, qemu-system-x86, qemu-utils")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ccache, e2fsprogs, fakeroot, libssl-dev, linux-source, mmdebstrap, tcc, uidmap, xz-utils")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bubblewrap, git-lfs, iperf3, linux-perf, openssh-client, ovmf, slurm-client, valgrind")
include(CPack)
