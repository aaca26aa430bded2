# Copies the shared libraries that some binaries need into a private folder.
cmake_minimum_required(VERSION 3.25)

# Sets `result` to the path of every library that `binary` loads, each by the name that the loader looks for.
function(tenon_needed_libraries result binary)
  execute_process(COMMAND ldd ${binary} OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "=> [^\n]+ \\(0x" needed "${listing}")
  list(TRANSFORM needed REPLACE "^=> | \\(0x$" "")
  set(${result} ${needed} PARENT_SCOPE)
endfunction()

# Bundles `library`, and all that it needs from its conda environment. Lists the originals in the file `record`.
function(tenon_bundle_arrow library into record)
  cmake_path(GET library PARENT_PATH environment)
  file(READ_SYMLINK ${library} versioned)
  string(REGEX MATCH "^.*\\.so\\.[0-9]+" soname ${versioned})
  tenon_needed_libraries(needed ${library})

  file(REMOVE_RECURSE ${into}/arrow)
  file(MAKE_DIRECTORY ${into}/arrow)
  foreach(path ${environment}/${soname} ${needed})
    cmake_path(IS_PREFIX environment ${path} NORMALIZE bundled)
    if(bundled)
      cmake_path(GET path FILENAME name)
      if(NOT name MATCHES "^lib(stdc\\+\\+|gcc_s)\\.")  # The program itself loads these two.
        set(name arrow/${name})
      endif()
      file(REAL_PATH ${path} real)
      file(CREATE_LINK ${real} ${into}/${name} COPY_ON_ERROR)
      list(APPEND originals ${path})
    endif()
  endforeach()
  file(WRITE ${record} "${originals}")
endfunction()

# Bundles the system's libraries that `binary` needs, but for those of glibc, which every machine has.
# Appends the originals to the list `result`.
function(tenon_bundle_system_libraries result binary into)
  tenon_needed_libraries(needed ${binary})
  list(FILTER needed EXCLUDE REGEX "/lib(c|m|dl|rt|pthread|resolv)\\.so")
  foreach(path ${needed})
    cmake_path(GET path FILENAME name)
    if(NOT EXISTS ${into}/${name})
      file(COPY_FILE ${path} ${into}/${name})
      cmake_path(IS_PREFIX into ${path} NORMALIZE from_arrow)  # whose bundle has its own record
      if(NOT from_arrow)
        list(APPEND ${result} ${path})
      endif()
    endif()
  endforeach()
  set(${result} ${${result}} PARENT_SCOPE)
endfunction()

if(ARROW_LIBRARY)  # as in: cmake -DARROW_LIBRARY=ENV/lib/libparquet.so -DINTO=FOLDER -DRECORD=FILE -P Bundle.cmake
  tenon_bundle_arrow(${ARROW_LIBRARY} ${INTO} ${RECORD})
endif()
