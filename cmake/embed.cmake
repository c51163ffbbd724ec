# Compiles text files into a target as C strings, with no tool but CMake.
#
#   embed_assets(TARGET HEADER FILE...)
#
# page.css becomes `const char asset_page_css[]`, which HEADER must declare. The build runs this
# same file as a script to write each one.

if(CMAKE_SCRIPT_MODE_FILE)
  # A library's last line names a source map, which a browser's tools would try to fetch.
  file(READ "${INPUT}" content)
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

function(embed_assets target header)
  foreach(input ${ARGN})
    get_filename_component(file_name "${input}" NAME)
    string(MAKE_C_IDENTIFIER "asset_${file_name}" name)
    set(output "${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.c")
    add_custom_command(
      OUTPUT "${output}"
      COMMAND "${CMAKE_COMMAND}" "-DINPUT=${input}" "-DOUTPUT=${output}" "-DNAME=${name}"
              "-DHEADER=${header}" -P "${EMBED_SCRIPT}"
      DEPENDS "${input}" "${EMBED_SCRIPT}"
      COMMENT "Embedding ${file_name}"
      VERBATIM)
    target_sources(${target} PRIVATE "${output}")
  endforeach()
endfunction()
