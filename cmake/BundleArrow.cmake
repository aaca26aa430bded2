# cmake -DLIBRARY=ENV/lib/libparquet.so -DINTO=FOLDER -P BundleArrow.cmake
#
# Puts the library, and all that it needs from its conda environment, into the private folder.
cmake_minimum_required(VERSION 3.25)

cmake_path(GET LIBRARY PARENT_PATH environment)
execute_process(COMMAND ldd ${LIBRARY} OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "=> [^\n]+ \\(0x" needed "${listing}")
list(TRANSFORM needed REPLACE "^=> | \\(0x$" "")
file(READ_SYMLINK ${LIBRARY} versioned)
string(REGEX MATCH "^.*\\.so\\.[0-9]+" soname ${versioned})

file(REMOVE_RECURSE ${INTO}/arrow)
file(MAKE_DIRECTORY ${INTO}/arrow)
foreach(library ${environment}/${soname} ${needed})
  cmake_path(IS_PREFIX environment ${library} NORMALIZE bundled)
  if(bundled)
    cmake_path(GET library FILENAME name)
    if(NOT name MATCHES "^lib(stdc\\+\\+|gcc_s)\\.")  # The program itself loads these two.
      set(name arrow/${name})
    endif()
    file(REAL_PATH ${library} real)
    file(CREATE_LINK ${real} ${INTO}/${name} COPY_ON_ERROR)
  endif()
endforeach()
