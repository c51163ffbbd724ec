cmake_minimum_required(VERSION 3.16)
project(mete VERSION 0.2.0 LANGUAGES C)

option(METE_WERROR "Treat warnings as errors" OFF)
option(METE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(METE_STATIC "Link libraries into the program where they have archives, so it starts sooner" ON)
option(METE_TESTS "Build the tests, which need cmocka and Python" OFF)
option(METE_FUZZ "Build the fuzz targets, which need clang, with both sanitizers" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
# Assertions guard the scheduler's invariants, so every build keeps them.
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2 -Wvla
  -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings -Wcast-qual -Wundef
  # Fused multiply-add would let two machines rank the same accounts differently.
  -ffp-contract=off)
if(METE_WERROR)
  add_compile_options(-Werror)
endif()
if(METE_SANITIZE OR METE_FUZZ)
  add_compile_options(-O1 -U_FORTIFY_SOURCE -fsanitize=address,undefined,float-cast-overflow
                      -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # Older sanitizers crash at random when a recent kernel places a position-independent program.
  add_link_options(-fsanitize=address,undefined -no-pie)
endif()
if(METE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -gline-tables-only)
endif()

# Inlining across files makes a replay a tenth quicker. Tests are too many to link that slowly.
if(NOT (DEFINED CMAKE_INTERPROCEDURAL_OPTIMIZATION OR METE_TESTS OR METE_SANITIZE OR METE_FUZZ))
  include(CheckIPOSupported)
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET yaml-0.1 jansson zlib libzstd sqlite3
                  libevent_extra libevent_core lua-5.4)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/src/cli/main\\.c$")
add_library(mete_parts STATIC ${sources})
target_include_directories(mete_parts PUBLIC src)
target_link_libraries(mete_parts PUBLIC PkgConfig::LIBRARIES m ${CMAKE_DL_LIBS})
if(METE_STATIC)
  include(cmake/archives.cmake)
  prefer_archives(PkgConfig::LIBRARIES)
endif()

include(cmake/embed.cmake)
file(GLOB assets CONFIGURE_DEPENDS src/report/assets/*.css src/report/assets/*.js)
find_file(METE_DYGRAPHS dygraph.min.js NO_DEFAULT_PATH DOC "dygraph.min.js, of dygraphs 2.2"
          PATHS /usr/local/share/javascript/dygraphs /usr/share/javascript/dygraphs)
if(NOT EXISTS "${METE_DYGRAPHS}")
  message(FATAL_ERROR "The pages' charts need dygraph.min.js, of dygraphs 2.2. Install "
                      "libjs-dygraphs, or put the file in /usr/local/share/javascript/dygraphs.")
endif()
embed_assets(mete_parts report/assets.h ${assets} ${METE_DYGRAPHS})
file(GLOB dashboard CONFIGURE_DEPENDS src/report/assets/dashboard/*.js)
embed_joined(mete_parts report/assets.h dashboard.js ${dashboard})

add_executable(mete src/cli/main.c)
set_source_files_properties(src/cli/main.c src/cli/live/serve.c src/cli/live/doctor.c src/journal/journal.c
                            src/cli/slurm/links.c
                            PROPERTIES COMPILE_DEFINITIONS METE_VERSION="${PROJECT_VERSION}")
target_link_libraries(mete PRIVATE mete_parts)
include(cmake/install.cmake)

add_executable(passes EXCLUDE_FROM_ALL bench/passes.c)
target_link_libraries(passes PRIVATE mete_parts)

if(METE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(METE_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
