# Compiles text files into a target as C strings, with no tool but CMake.
#
#   embed_assets(TARGET HEADER FILE...)
#   embed_joined(TARGET HEADER FILE_NAME FILE...)
#
# page.css becomes `const char asset_page_css[]`, which HEADER must declare. The second form joins
# its files as if they were one with that name. The build runs this same file as a script to write
# each string.

if(CMAKE_SCRIPT_MODE_FILE)
  set(content "")
  foreach(input ${INPUTS})
    file(READ "${input}" part)
    string(APPEND content "${part}")
  endforeach()
  # A library's last line names a source map, which a browser's tools would try to fetch.
  string(REGEX REPLACE "//# sourceMappingURL=[^\n]*" "" content "${content}")
  file(WRITE "${OUTPUT}" "${content}")
  # A list of characters, since ISO C lets a compiler refuse a literal of over 4,095.
  file(READ "${OUTPUT}" digits HEX)
  string(REGEX REPLACE "(................................)" "\\1\n" digits "${digits}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "'\\\\x\\1'," characters "${digits}")
  file(WRITE "${OUTPUT}" "#include \"${HEADER}\"\n\nconst char ${NAME}[] = {\n${characters}0};\n")
  return()
endif()

set(EMBED_SCRIPT "${CMAKE_CURRENT_LIST_FILE}")

function(embed_joined target header file_name)
  string(MAKE_C_IDENTIFIER "asset_${file_name}" name)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.c")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DINPUTS=${ARGN}" "-DOUTPUT=${output}" "-DNAME=${name}"
            "-DHEADER=${header}" -P "${EMBED_SCRIPT}"
    DEPENDS ${ARGN} "${EMBED_SCRIPT}"
    COMMENT "Embedding ${file_name}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()

function(embed_assets target header)
  foreach(input ${ARGN})
    get_filename_component(file_name "${input}" NAME)
    embed_joined(${target} ${header} "${file_name}" "${input}")
  endforeach()
endfunction()
