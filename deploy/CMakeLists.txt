configure_file(dimid-sandbox ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/dimid-sandbox COPYONLY)
