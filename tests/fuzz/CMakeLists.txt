# A program for each fuzz_*.c. They link only the readers, which is a third of the sources to build.
set(src ${PROJECT_SOURCE_DIR}/src)
file(GLOB readers CONFIGURE_DEPENDS ${src}/base/*.c ${src}/model/*.c ${src}/formats/*.c
     ${src}/engines/slurm/*.c ${src}/engines/local/system.c support/*.c)
add_library(
  fuzzed_parts STATIC
  ${readers} ${src}/daemon/http_head.c ${src}/daemon/http_request.c ${src}/daemon/http_router.c
  ${src}/daemon/job_syntax.c ${src}/daemon/submission.c ${src}/report/json_values.c)
target_include_directories(fuzzed_parts PUBLIC ${src} INTERFACE ..)
file(GLOB support CONFIGURE_DEPENDS support/*.c)
set_source_files_properties(${support} PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fuzzed_parts PUBLIC PkgConfig::LIBRARIES m)
# Every way in which a reader reaches another file leads to support/folder.c instead.
target_link_options(fuzzed_parts PUBLIC -fsanitize=fuzzer
                    LINKER:--wrap=input_open,--wrap=access,--wrap=glob,--wrap=globfree)

add_custom_target(fuzzers)
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fuzzed_parts)
  add_dependencies(fuzzers ${name})
endforeach()
