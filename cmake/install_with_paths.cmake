# Installs the files that name other installed files: the manual page and the systemd units. It runs
# during the installation, since `cmake --install --prefix` may still change every path.

get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
foreach(folder BIN_DIR DOC_DIR MAN_DIR SLURM_DIR UNIT_DIR)
  get_filename_component(${folder} "${${folder}}" ABSOLUTE BASE_DIR "${prefix}")
endforeach()

execute_process(COMMAND "${PROGRAM}" --manual OUTPUT_VARIABLE COMMANDS RESULT_VARIABLE status
                OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "`${PROGRAM} --manual` failed: ${status}")
endif()
configure_file("${PACKAGING}/mete.1.in" "${STAGE}/mete.1" @ONLY)
file(INSTALL "${STAGE}/mete.1" DESTINATION "${MAN_DIR}/man1")

# As they stand in the sources, the units suit the default prefix.
file(GLOB units RELATIVE "${PACKAGING}" "${PACKAGING}/*.service" "${PACKAGING}/*.timer")
foreach(unit ${units})
  file(READ "${PACKAGING}/${unit}" content)
  string(REPLACE "/usr/local/bin/" "${BIN_DIR}/" content "${content}")
  file(WRITE "${STAGE}/${unit}" "${content}")
  file(INSTALL "${STAGE}/${unit}" DESTINATION "${UNIT_DIR}")
endforeach()

# After sudo, the folder would be root's.
file(REMOVE_RECURSE "${STAGE}")
