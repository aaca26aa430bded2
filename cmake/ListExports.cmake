# cmake -DNM=nm -DMODULES=a.so;b.so -DLIST=FILE -P ListExports.cmake
#
# Lists for the linker the symbols of tenon that the modules name. To export all of them instead would keep megabytes
# of unused code and of symbol tables in the program.
execute_process(COMMAND ${NM} --dynamic ${MODULES} OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [UuV] _Z[A-Za-z0-9_]*5tenon[A-Za-z0-9_]*" symbols "${table}")
list(TRANSFORM symbols REPLACE "^ U " "")
# A module shares an inline variable with the program, if that has it too. Only a pattern may match nothing.
list(TRANSFORM symbols REPLACE "^ [uV] (.*)" "\\1*")
list(REMOVE_DUPLICATES symbols)
list(JOIN symbols ";\n" lines)
file(CONFIGURE OUTPUT ${LIST} CONTENT "{\n${lines};\n};\n")
