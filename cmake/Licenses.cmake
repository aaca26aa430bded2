# Part of the installation's script, once Package.cmake has filled it in.
cmake_minimum_required(VERSION 3.25)

# Installs the licence texts of what is compiled in, of Arrow's bundle, and of any libraries given as arguments.
function(tenon_install_licenses)
  if(EXISTS "@TENON_ARROW_BUNDLED@")
    file(READ "@TENON_ARROW_BUNDLED@" bundled)
  endif()
  set(sources "@compiled_sources@")
  set(search "@header_folders@")

  # Not in the build's folder, where an installation by root would leave files that its owner cannot replace.
  execute_process(COMMAND mktemp -d OUTPUT_VARIABLE scratch OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND python3 scripts/licenses.py collect "@TENON_ARROW_PREFIX@" ${scratch}
                          --libraries ${bundled} ${ARGN} --sources ${sources} --search ${search}
                  WORKING_DIRECTORY "@PROJECT_SOURCE_DIR@" RESULT_VARIABLE status)
  set(folder "@CMAKE_INSTALL_DOCDIR@/licenses")
  cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE prefix)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${prefix})
  file(INSTALL ${scratch}/ DESTINATION ${folder} MESSAGE_NEVER)
  file(REMOVE_RECURSE ${scratch})
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} PARENT_SCOPE)

  if(NOT status EQUAL 0)
    set(fault "Some licence texts of third-party code are missing (python3 scripts/licenses.py: ${status})")
    if(NOT "@SKBUILD@$ENV{DESTDIR}" STREQUAL "")  # a wheel, or a tree that cpack or another packager stages
      message(FATAL_ERROR "${fault}, and a package must carry them all.")
    endif()
    message(WARNING "${fault}. This installation works, but is not fit to pass on.")
  endif()
endfunction()
