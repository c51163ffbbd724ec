# Each job starts the program twice, to submit and to supervise, and loading shared libraries is the
# largest part of that. The C library stays shared, for the name service and NVML.

include(CheckCSourceCompiles)

# Has an imported target link the archive that lies beside each of its shared libraries. An archive
# may need libraries that the shared one hides, so all stay shared unless a trial links.
function(prefer_archives target)
  get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
  set(chosen)
  foreach(library ${libraries})
    string(REGEX REPLACE "\\.so$" ".a" archive ${library})
    if(EXISTS ${archive} AND NOT library MATCHES "/lib(c|dl|m|pthread|rt)\\.so$")
      set(library ${archive})
    endif()
    list(APPEND chosen ${library})
  endforeach()
  list(REMOVE_DUPLICATES chosen)

  set(CMAKE_REQUIRED_LIBRARIES -Wl,--whole-archive ${chosen} -Wl,--no-whole-archive m)
  check_c_source_compiles("int main(void) { return 0; }" METE_ARCHIVES_LINK)
  if(METE_ARCHIVES_LINK)
    set_target_properties(${target} PROPERTIES INTERFACE_LINK_LIBRARIES "${chosen}")
  endif()
endfunction()
