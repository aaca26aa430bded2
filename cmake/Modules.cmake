# The modules of storage/base/module.h, and the private folder that holds them:
#
#   bin/tenon
#   lib/tenon/NAME.so       a module, from modules/NAME
#   lib/tenon/libstdc++...  the C++ runtime that Arrow needs, which is newer than Debian's
#   lib/tenon/spark/        the source of the Spark driver, and the script that submits it
#   lib/tenon/arrow/        Arrow, and the libraries that it needs
#
# A build has the same layout as an installation, and every path in it is relative, so either can be moved.

set(TENON_ARROW_PREFIX ${PROJECT_SOURCE_DIR}/build/conda/arrow CACHE PATH
    "A conda environment with libarrow and libparquet; without one, the modules that need them are left out")
set(TENON_PRIVATE_FOLDER ${PROJECT_BINARY_DIR}/lib/tenon)
set(TENON_EXPORTS ${PROJECT_BINARY_DIR}/exports.list)
set(TENON_ARROW_BUNDLED ${PROJECT_BINARY_DIR}/arrow-bundled.list)

add_custom_target(modules DEPENDS ${TENON_EXPORTS})
add_custom_command(OUTPUT ${TENON_EXPORTS}
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} "-DMODULES=$<TARGET_GENEX_EVAL:modules,$<TARGET_PROPERTY:modules,FILES>>"
          -DLIST=${TENON_EXPORTS} -P ${PROJECT_SOURCE_DIR}/cmake/ListExports.cmake
  DEPENDS cmake/ListExports.cmake VERBATIM)

function(tenon_module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS modules/${name}/*.cc)
  add_library(module_${name} MODULE ${sources})
  target_include_directories(module_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(module_${name} PRIVATE -fno-semantic-interposition)
  target_link_libraries(module_${name} PRIVATE fmt::fmt Boost::headers ${ARGN})
  set_target_properties(module_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${TENON_PRIVATE_FOLDER} VISIBILITY_INLINES_HIDDEN ON
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/arrow UNITY_BUILD_BATCH_SIZE 0)
  set_property(TARGET modules APPEND PROPERTY FILES $<TARGET_FILE:module_${name}>)
  add_custom_command(OUTPUT ${TENON_EXPORTS} APPEND DEPENDS module_${name})
endfunction()

# Lets a program load modules, which call back into its copy of storage/. That library must come through the layers above
# it: named here too, it would be linked whole twice, which GNU ld refuses.
function(tenon_loads_modules program)
  target_link_options(${program} PRIVATE LINKER:--dynamic-list=${TENON_EXPORTS}
                      LINKER:--disable-new-dtags)  # An RPATH, unlike a RUNPATH, also serves the libraries' own needs.
  set_target_properties(${program} PROPERTIES
    LINK_DEPENDS ${TENON_EXPORTS} LINK_LIBRARY_OVERRIDE "WHOLE_ARCHIVE,tenon_storage"
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/../lib/tenon)
  add_dependencies(${program} modules)
endfunction()

file(GLOB spark_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} spark/*)
foreach(file ${spark_files})
  configure_file(${file} ${TENON_PRIVATE_FOLDER}/${file} COPYONLY)
endforeach()

tenon_module(archive PkgConfig::libarchive PkgConfig::expat PkgConfig::xlsxwriter)

if(SKBUILD AND NOT EXISTS ${TENON_ARROW_PREFIX})  # The Python package cannot work without Arrow.
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/dev arrow COMMAND_ERROR_IS_FATAL ANY)
endif()
if(NOT EXISTS ${TENON_ARROW_PREFIX}/lib/libparquet.so)
  message(STATUS "No Apache Arrow in ${TENON_ARROW_PREFIX}: leaving out Parquet, Arrow IPC, ORC and remote files")
  return()
endif()

# The environment's other headers, such as its zstd.h, must not hide Debian's.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/arrow-include)
foreach(folder arrow parquet curl aws smithy)
  file(CREATE_LINK ${TENON_ARROW_PREFIX}/include/${folder} ${PROJECT_BINARY_DIR}/arrow-include/${folder} SYMBOLIC)
endforeach()
add_library(arrow_headers INTERFACE)
target_include_directories(arrow_headers SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/arrow-include)

set(arrow ${TENON_ARROW_PREFIX}/lib/libarrow.so)
set(parquet ${TENON_ARROW_PREFIX}/lib/libparquet.so)
tenon_module(columnar arrow_headers ${parquet} ${arrow} simdjson::simdjson)
set(clients curl aws-cpp-sdk-s3 aws-cpp-sdk-core aws-crt-cpp)  # Arrow needs them too, so its bundle has them.
list(TRANSFORM clients REPLACE ".+" "${TENON_ARROW_PREFIX}/lib/lib\\0.so")
tenon_module(remote arrow_headers ${arrow} ${clients} nlohmann_json::nlohmann_json)

# libxlsxwriter needs libcrypto, and a process can have only one. Arrow cannot run on Debian's, which is older, so this
# module takes Arrow's too, whichever of them is loaded first.
target_link_libraries(module_archive PRIVATE
                      -Wl,--push-state,--no-as-needed ${TENON_ARROW_PREFIX}/lib/libcrypto.so.3 -Wl,--pop-state)

add_custom_command(OUTPUT ${TENON_ARROW_BUNDLED}
  COMMAND ${CMAKE_COMMAND} -DARROW_LIBRARY=${parquet} -DINTO=${TENON_PRIVATE_FOLDER} -DRECORD=${TENON_ARROW_BUNDLED}
          -P ${PROJECT_SOURCE_DIR}/cmake/Bundle.cmake
  DEPENDS ${TENON_ARROW_PREFIX}/conda-meta/history cmake/Bundle.cmake
  COMMENT "Bundling Arrow's libraries")
add_custom_target(arrow_bundle DEPENDS ${TENON_ARROW_BUNDLED})
add_dependencies(modules arrow_bundle)
