# What `cmake --install` puts where. docs/lab.md tells users.

include(GNUInstallDirs)
set(METE_UNIT_DIR lib/systemd/system CACHE STRING "Where the systemd units go")
set(METE_ZSH_DIR ${CMAKE_INSTALL_DATADIR}/zsh/site-functions CACHE STRING
    "Where the completion for zsh goes")
set(slurm_dir ${CMAKE_INSTALL_DATADIR}/mete/slurm)

install(TARGETS mete)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DOCDIR}
        PATTERN __pycache__ EXCLUDE
        REGEX "\\.(sh|py)$" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
                                        GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
file(GLOB gate CONFIGURE_DEPENDS packaging/*.lua)
install(FILES ${gate} DESTINATION ${slurm_dir})
install(DIRECTORY packaging/monitoring DESTINATION ${CMAKE_INSTALL_DATADIR}/mete)
install(FILES packaging/completion/mete.bash RENAME mete
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES packaging/completion/mete.zsh RENAME _mete DESTINATION ${METE_ZSH_DIR})

install(CODE "
  set(PROGRAM [[$<TARGET_FILE:mete>]])
  set(VERSION [[${PROJECT_VERSION}]])
  set(PACKAGING [[${PROJECT_SOURCE_DIR}/packaging]])
  set(STAGE [[${PROJECT_BINARY_DIR}/install-stage]])
  set(BIN_DIR [[${CMAKE_INSTALL_BINDIR}]])
  set(DOC_DIR [[${CMAKE_INSTALL_DOCDIR}]])
  set(MAN_DIR [[${CMAKE_INSTALL_MANDIR}]])
  set(SLURM_DIR [[${slurm_dir}]])
  set(UNIT_DIR [[${METE_UNIT_DIR}]])")
install(SCRIPT cmake/install_with_paths.cmake)
