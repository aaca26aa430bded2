include(GNUInstallDirs)

# The program prints its own manual page and completion scripts.
function(tenon_install_printed file folder)
  set(path ${PROJECT_BINARY_DIR}/share/${file})
  add_custom_command(TARGET tenon POST_BUILD
                     COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/share
                     COMMAND tenon ${ARGN} > ${path})
  install(FILES ${path} DESTINATION ${folder})
endfunction()

install(TARGETS tenon DESTINATION bin COMPONENT program)
install(DIRECTORY ${TENON_PRIVATE_FOLDER} DESTINATION lib USE_SOURCE_PERMISSIONS COMPONENT program)

# What the program and the modules are compiled from tells whose code is in them, besides the bundled libraries.
get_directory_property(targets BUILDSYSTEM_TARGETS)
foreach(target ${targets})
  get_target_property(type ${target} TYPE)
  if(type MATCHES "EXECUTABLE|(STATIC|MODULE)_LIBRARY")
    get_target_property(sources ${target} SOURCES)
    list(APPEND compiled_sources ${sources})
    list(APPEND header_folders $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
  endif()
endforeach()
list(APPEND header_folders ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
configure_file(cmake/Licenses.cmake Licenses.cmake.in @ONLY)
file(GENERATE OUTPUT Licenses.cmake INPUT ${PROJECT_BINARY_DIR}/Licenses.cmake.in)
install(CODE [[
  include(${CMAKE_CURRENT_LIST_DIR}/Licenses.cmake)
  tenon_install_licenses()]] COMPONENT licenses)

# A wheel cannot ask for Debian's packages, so it carries their libraries. It installs all the texts itself.
install(CODE [[
  include(${CMAKE_CURRENT_LIST_DIR}/Bundle.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/Licenses.cmake)
  foreach(binary bin/tenon lib/tenon/archive.so)
    tenon_bundle_system_libraries(originals ${CMAKE_INSTALL_PREFIX}/${binary} ${CMAKE_INSTALL_PREFIX}/lib/tenon)
  endforeach()
  tenon_install_licenses(${originals})]] COMPONENT system_libraries EXCLUDE_FROM_ALL)
configure_file(cmake/Bundle.cmake Bundle.cmake COPYONLY)

tenon_install_printed(tenon.1 ${CMAKE_INSTALL_MANDIR}/man1 manual)
tenon_install_printed(tenon ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completion bash)
tenon_install_printed(_tenon ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions completion zsh)
tenon_install_printed(tenon.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d completion fish)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
# A package's maintainer is whoever builds it, named as for Debian's own tools. The project has no address.
set(CPACK_PACKAGE_CONTACT "The tenon project")
if(NOT "$ENV{DEBFULLNAME}" STREQUAL "")
  set(CPACK_PACKAGE_CONTACT "$ENV{DEBFULLNAME}")
endif()
if(NOT "$ENV{DEBEMAIL}" STREQUAL "")
  string(APPEND CPACK_PACKAGE_CONTACT " <$ENV{DEBEMAIL}>")
endif()
set(CPACK_PACKAGE_DESCRIPTION "It has a command line for joins and diffs, a store, and Pig Latin.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
include(CPack)
